import { constants, existsSync } from "node:fs";
import { access, type FileHandle, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DltError, failure, messageOf } from "../errors.ts";

const LOCK_WAIT_MS = 3000;

/**
 * Replaces or creates the config in one step, with the text that `compose` gives. The draft doubles as a lock, so
 * `compose` sees every earlier edit. A new config is for its owner alone, since it may come to hold passwords.
 */
export async function writeConfig(path: string, compose: () => string | Promise<string>): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await replace(existsSync(path) ? await realpath(path) : path, compose);
  } catch (error) {
    if (error instanceof DltError) throw error;
    const hint = "Check that you may write the file and its folder. Nothing was changed.";
    throw failure("config_not_written", `Cannot write ${path}: ${messageOf(error)}.`, hint);
  }
}

async function replace(target: string, compose: () => string | Promise<string>): Promise<void> {
  const draftPath = `${target}.lock`;
  const draft = await createAlone(draftPath);
  try {
    try {
      await draft.writeFile(await compose());
      if (existsSync(target)) await copyPermissions(target, draft);
      await draft.sync();
    } finally {
      await draft.close();
    }
    await rename(draftPath, target);
  } catch (error) {
    await rm(draftPath, { force: true });
    throw error;
  }
}

async function copyPermissions(target: string, draft: FileHandle): Promise<void> {
  await access(target, constants.W_OK);
  const { uid, gid, mode } = await stat(target);
  await draft.chown(uid, gid);
  await draft.chmod(mode);
}

async function createAlone(path: string): Promise<FileHandle> {
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (Date.now() < deadline) {
    try {
      return await open(path, "wx", 0o600);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      await sleep(20);
    }
  }
  throw failure("config_locked", "Another dlt is editing the config.", `If none is running, delete ${path}.`);
}
