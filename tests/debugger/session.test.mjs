// Drives `--jit debug` on each VM with the client that Visual Studio Code's own debug adapters are tested with.
// `scripts/test-debugger` runs this.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const { DebugClient } = createRequire(import.meta.url)("@vscode/debugadapter-testsupport");
const threadId = 1;

// In each program `main` sums `double(i)` for each i below `limit`, and the lines are numbered alike.
const VMS = { minipy: "sum.py", miniconverge: "sum.cv", toy: "sum.toy" };
const [IN_DOUBLE, AT_CALL, AT_INCREMENT] = [3, 10, 11];

async function launch(context, vm) {
  const path = fileURLToPath(new URL(VMS[vm], import.meta.url));
  const child = spawn(`${process.env.BINARIES}/${vm}`, ["--jit", "debug,stats,check-hints=off", path]);
  context.after(() => child.kill());
  const printed = { stdout: "", stderr: "" };
  for (const stream in printed) child[stream].on("data", (data) => (printed[stream] += data));
  const ended = once(child, "close").then(([status]) => ({ status, ...printed }));
  while (!printed.stderr.includes("\n")) await once(child.stderr, "data");
  return { path, ended, port: Number(printed.stderr.match(/:(\d+)\n/)[1]) };
}

async function start(context, vm, breakpoints, options = {}) {
  const { path, ended, port } = await launch(context, vm);
  const client = new DebugClient("", "", vm);
  client.defaultTimeout = 60_000;
  await client.start(port);
  await Promise.all([client.waitForEvent("initialized"), client.initializeRequest()]);
  const stack = async () => (await client.stackTraceRequest({ threadId })).body.stackFrames;
  const scope = async (frame) => (await client.scopesRequest({ frameId: frame.id })).body.scopes[0].variablesReference;
  const session = {
    client, path, ended, stack,
    breakAt: (breakpoints) => client.setBreakpointsRequest({ source: { path }, breakpoints }),
    async until(request) {
      const [stopped] = await Promise.all([client.waitForEvent("stopped"), client.send(request, { threadId })]);
      return [stopped.body.reason, ...(await stack()).slice(0, 1).map((frame) => `${frame.name}:${frame.line}`)];
    },
    async variables(frame) {
      const { variables } = (await client.variablesRequest({ variablesReference: await scope(frame) })).body;
      return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
    },
    set: async (frame, name, value) => client.setVariableRequest({ variablesReference: await scope(frame), name, value }),
  };
  await session.breakAt(breakpoints);
  await client.launchRequest(options);
  return session;
}

for (const vm in VMS) {
  test(`${vm}: stops in hot code, and its variables can be read and set`, async (context) => {
    const { client, path, ended, stack, breakAt, until, variables, set } = await start(context, vm, [
      { line: IN_DOUBLE, hitCondition: "5001" },
    ]);
    assert.deepEqual(await until("configurationDone"), ["breakpoint", `double:${IN_DOUBLE}`]);
    const [inner, outer] = await stack();
    assert.deepEqual([outer.name, outer.line, outer.source.path], ["main", AT_CALL, path]);
    assert.deepEqual(await variables(inner), { n: "5000" });
    assert.deepEqual(await variables(outer), { limit: "1000000000000", total: "24995000", i: "5000", unused: "7" });
    await assert.rejects(set(outer, "total", "oops"), /no literal/);
    await set(outer, "total", "0");
    await set(outer, "limit", "5002");
    await set(inner, "n", "21");
    assert.equal((await client.evaluateRequest({ frameId: outer.id, expression: "limit" })).body.result, "5002");

    await breakAt([]);
    assert.deepEqual(await until("stepOut"), ["step", `main:${AT_INCREMENT}`]);
    while ((await until("next"))[1] !== `main:${AT_CALL}`);
    assert.deepEqual(await until("stepIn"), ["step", `double:${IN_DOUBLE}`]);
    await Promise.all([client.waitForEvent("terminated"), client.continueRequest({ threadId })]);
    const { status, stdout, stderr } = await ended;
    assert.deepEqual([status, stdout], [0, `${42 + 10002}\n`]);
    assert.ok(JSON.parse(stderr.trim().split("\n").pop()).loops > 0);
  });

  test(`${vm}: takes a pause and a breakpoint while it runs, and goes on when the client leaves`, async (context) => {
    const { client, ended, stack, breakAt, until, set } = await start(context, vm, [], { stopOnEntry: true });
    assert.equal((await until("configurationDone"))[0], "entry");
    await client.continueRequest({ threadId });
    await assert.rejects(stack(), /until the program stops/);
    assert.equal((await until("pause"))[0], "pause");
    await client.continueRequest({ threadId });
    await Promise.all([client.waitForEvent("stopped"), breakAt([{ line: AT_INCREMENT }])]);
    await set((await stack())[0], "limit", "0");
    await client.stop();
    assert.equal((await ended).status, 0);
  });
}

test("what is not the protocol ends the connection", async (context) => {
  const { port } = await launch(context, "toy");
  const socket = connect(port, "127.0.0.1", () => socket.write("POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}"));
  socket.on("data", () => assert.fail("it was answered")).on("error", () => {});
  await new Promise((resolve) => socket.on("close", resolve));
});
