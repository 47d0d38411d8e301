// The report's page in a real browser, and the profile in a real viewer. `scripts/test-report` runs this.
"use strict";
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const HOSTILE = "</script></template><img src=x onerror=alert(1)><!-- &amp;";
// `spin` takes ten times as long as all the rest, so that its bridge is the hottest trace on any machine.
// The bridge has only every other round, or the loop would be recorded again along it.
const PROGRAM = `class Link { fn init(self, next) { self.next = next; } }
fn inlined(i) {
  return i * i % (i + 7) * 5 % (i + 3) * 3 % (i + 1) % 13;
}
fn spin(rounds) {
  let total = 0; let i = 0; let list = nil;
  while i < rounds {
    let text = "${HOSTILE}";
    if i % 2 * i > 1000 {
      total = total + inlined(i);
      list = Link(nil);
    }
    i = i + 1;
  }
  return total;
}
fn descend(depth) {
  if depth == 0 { return spin(120000000); }
  return descend(depth - 1);
}
fn elsewhere() { let i = 0; while i < 5000 { i = i + 1; } }
fn fib(n) { if n < 2 { return n; } return fib(n - 1) + fib(n - 2); }
fn recurse() { return fib(34); }
descend(2);
elsewhere();
recurse();
`;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "report-"));
let browser, hot;

function run(name, program, options) {
  const [source, report, profile] = ["toy", "html", "json"].map((ending) => path.join(folder, `${name}.${ending}`));
  fs.writeFileSync(source, program);
  execFileSync(process.env.TOY, ["--jit", `${options},report=${report},profile=${profile}`, source]);
  return { report, profile };
}

before(async () => {
  hot = run("hot", PROGRAM, "threshold=200");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
});

after(async () => {
  await browser?.close();
  fs.rmSync(folder, { recursive: true });
});

// A test that gets a page of its own, on which no script may fail.
function onPage(name, check, file = () => hot.report) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true });
    page.setDefaultTimeout(15_000);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(pathToFileURL(file()).href);
    await check(page);
    assert.deepEqual(errors, []);
    await page.close();
  });
}

// Whether nothing hides the element, and it needs no scrolling to be seen.
const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 20, top + height / 2));
  });

const pane = (page, title) => page.locator(".trace[open] .pane", { has: page.locator("h4", { hasText: title }) });
const PANES = ["Guest source", "Optimised", "Recorded", "Machine code"];

onPage("it opens with findings, time and the filter in view, and the hottest trace unfolded", async (page) => {
  for (const selector of [".finding h3", "#time th", "#filter"]) assert(await isInView(page.locator(selector).first()));
  assert.match(await page.locator(".trace[open] > summary").innerText(), /^bridge/);
  assert((await pane(page, "Optimised").boundingBox()).width > 600);
});

onPage("guest text stays text", async (page) => {
  await page.locator("#t0 > summary").click();
  await page.locator("#t0 .pane").first().waitFor();
  assert((await page.locator("#t0 .pane").first().innerText()).includes(HOSTILE));
  assert.equal(await page.locator("img").count(), 0);
});

onPage("a finding leads to its line in every pane, each time", async (page) => {
  for (const _ of [1, 2]) {
    await page.locator(".finding", { hasText: "An allocation" }).first().getByText("See the trace").click();
    for (const title of PANES) assert(await isInView(pane(page, title).locator(".marked").first()), title);
    assert.match(await pane(page, "Guest source").locator(".marked").innerText(), /list = Link/);
    await page.locator(".trace[open] > summary").click();
  }
});

onPage("a click marks the body of a loop, and a guard leads to its bridge", async (page) => {
  await page.locator(".trace[open] > summary").click();
  await page.locator("#t0 > summary").click();
  await pane(page, "Guest source").getByText("if i % 2 * i > 1000").click();
  for (const title of ["Optimised", "Machine code"]) {
    assert(await isInView(pane(page, title).locator(".label ~ .marked").first()), title);
  }
  assert.match((await pane(page, "Machine code").locator(".marked").allInnerTexts()).join(), /cmp/);
  const link = pane(page, "Optimised").locator(".marked a").first();
  const number = (await link.innerText()).replace("bridge ", "");
  await link.click();
  assert(await isInView(page.locator(`#t${number} .pane`).first()));
});

onPage("the keyboard reaches rows", async (page) => {
  await page.locator(".trace[open] > summary").focus();
  // The link to the bridge's parent comes first.
  for (const key of ["Tab", "Tab"]) await page.keyboard.press(key);
  const marked = () => pane(page, "Guest source").locator(".marked").innerText();
  const first = await marked();
  await page.keyboard.press("ArrowDown");
  assert.notEqual(await marked(), first);
  await page.keyboard.press("/");
  assert.equal(await page.evaluate(() => document.activeElement.id), "filter");
});

onPage("the filter finds inlined functions, whatever is open", async (page) => {
  const shown = async (text) => {
    await page.fill("#filter", text);
    return (await page.locator(".tree:visible > summary .guest").allInnerTexts()).map((it) => it.split(" ")[0]);
  };
  assert((await shown("inlined")).includes("spin"));
  assert.deepEqual(await shown("fn elsewhere"), ["elsewhere"]);
  assert.deepEqual(await shown("Machine code"), []);
  assert((await shown("")).length >= 3);
});

onPage("the flame graph zooms", async (page) => {
  const bar = (name) => page.locator("#flames button", { hasText: name }).first();
  const whole = (await bar("all").boundingBox()).width;
  await bar("recurse").click();
  assert.equal(Math.round((await bar("recurse").boundingBox()).width), Math.round(whole));
  assert(await bar("spin").isHidden());
  assert(await bar("fib").isVisible());
});

// The part of the time that went to stacks which match, each written as `outer inner`.
function share(file, view, pattern) {
  const { profiles, shared } = JSON.parse(fs.readFileSync(file));
  const { samples, weights, endValue } = profiles.find(({ name }) => name === view);
  const text = (stack) => stack.map((frame) => shared.frames[frame].name).join(" ");
  return weights.filter((_, at) => pattern.test(text(samples[at]))).reduce((a, b) => a + b, 0) / endValue;
}

test("the profile has whole stacks, with the JIT on or off", () => {
  const cold = run("cold", PROGRAM.replace("120000000", "300000").replace("fib(34)", "fib(24)"), "off");
  for (const { profile } of [hot, cold]) {
    assert(share(profile, "Lines", /^\S+:24 descend:19 descend:19 descend:18 spin:10 inlined:3$/) > 0);
    assert(share(profile, "Functions", /^\S+ recurse( fib){10,34}$/) > 0);
    const possible = /^\S+(( descend){1,3}( spin( inlined| init)?)?| elsewhere| recurse( fib){0,34})?( \(\w+\))?$|^\(/;
    assert(share(profile, "Functions", possible) > 0.95);
  }
});

onPage(
  "speedscope opens the profile",
  async (page) => {
    await page.setInputFiles("input[type=file]", hot.profile);
    await page.getByText("Sandwich").click();
    await page.getByText("inlined", { exact: true }).waitFor();
  },
  () => require.resolve("speedscope/dist/release/index.html"),
);
