import { createServer } from "node:http";

createServer((request, response) => {
  const url = new URL(request.url, "http://localhost");
  if (url.pathname === "/health") return response.end("ok");
  if (url.pathname === "/greet") return response.end(`Hello, ${url.searchParams.get("name")}!`);
  response.writeHead(404).end();
}).listen(process.env.PORT, "127.0.0.1");
