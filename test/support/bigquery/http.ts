import { buffer } from "node:stream/consumers";
import { demand, Refusal } from "./refusal.ts";

const JSON_TYPE = { "Content-Type": "application/json; charset=UTF-8" };

/** An upload has two parts: JSON, then the file. */
function contentOf({ headers }, body) {
  const [, boundary] = /^multipart\/related; boundary=(.*)/.exec(headers["content-type"]) ?? [];
  if (!boundary) {
    demand(body.length <= 10e6, "The request is too large");
    demand(body.length === 0 || headers["content-type"] === "application/json", "The body is not declared as JSON");
    return { json: body.length > 0 ? JSON.parse(body) : undefined };
  }
  const between = body.indexOf(`\r\n--${boundary}\r\n`);
  const end = body.lastIndexOf(`\r\n--${boundary}--`);
  demand(between > 0 && end > between, "The multipart body is cut short");
  const json = JSON.parse(body.subarray(body.indexOf("\r\n\r\n") + 4, between));
  return { json, file: body.subarray(body.indexOf("\r\n\r\n", between) + 4, end) };
}

function routeFor(routes, line) {
  for (const [route, answer] of Object.entries(routes)) {
    const pattern = route.replace("P/", "/bigquery/v2/projects/*/").replaceAll("*", "([^/]+)");
    const found = new RegExp(`^${pattern}$`).exec(line);
    if (found) return (call) => answer(call, ...found.slice(1).map(decodeURIComponent));
  }
  throw new Refusal("notFound", `The fake has no ${line}`);
}

/**
 * Serves `service.routes` and lists each call in `calls`. `service.fault(call)` may throw a `Refusal`, or give "lose
 * reply" to do the work and hang up, "lose request" to just hang up, or "ignore" to never answer.
 */
export const handlerFor = (service, calls) => async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://fake");
  const call = {
    line: `${request.method} ${pathname}`,
    query: Object.fromEntries(searchParams),
    headers: request.headers,
  };
  calls.push(call);
  try {
    Object.assign(call, contentOf(request, await buffer(request)));
    const fault = service.fault?.(call);
    if (fault === "ignore") return;
    if (fault === "lose request") return void response.destroy();
    const answered = (async () => routeFor(service.routes, call.line)(call))();
    if (fault === "lose reply") return void (await Promise.allSettled([answered]), response.destroy());
    const answer = await answered;
    response.writeHead(answer ? 200 : 204, answer && JSON_TYPE).end(answer && JSON.stringify(answer));
  } catch (error) {
    const { status: code = 400, reason = "invalid", message } = error;
    response
      .writeHead(code, JSON_TYPE)
      .end(JSON.stringify({ error: { code, message, errors: [{ reason, message }] } }));
  }
};
