// The executable's entry. With the compiled code of earlier runs, the engine loads about 50 ms sooner.
import "../ui/main.ts";
import { enableCompileCache } from "node:module";
import { join } from "node:path";
import { cacheFolder } from "./cache-folder.ts";

enableCompileCache(join(cacheFolder(), "code"));
