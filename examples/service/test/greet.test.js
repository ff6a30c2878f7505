import assert from "node:assert/strict";
import { test } from "node:test";

const get = async (path) => (await fetch(`http://127.0.0.1:${process.env.PORT}${path}`)).text();

test("greets by name", async () => assert.equal(await get("/greet?name=Ada"), "Hello, Ada!"));
test("greets a stranger", async () => assert.equal(await get("/greet"), "Hello, stranger!"));
