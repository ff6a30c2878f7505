// A scripted stand-in for a coding agent. Its first try doesn't parse, so the server never starts.
import { readFileSync, writeFileSync } from "node:fs";

const source = readFileSync("server.js", "utf8");
if (readFileSync(0, "utf8").includes("SyntaxError")) {
  writeFileSync("server.js", source.replace('??? "stranger"', '?? "stranger"'));
  console.log("Mended the syntax error that the server's log shows.");
} else {
  writeFileSync("server.js", source.replace('get("name")', 'get("name") ??? "stranger"'));
  console.log("A missing name now falls back to stranger.");
}
