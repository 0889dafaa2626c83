// `mod.rs` runs this with the folder of the reference, in one that has `expected` and `own docs`.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { after, afterEach, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** One in so many entries is searched for. `EVERY=1` takes all, and ten minutes or so. */
const EVERY = Number(process.env.EVERY ?? 151);
const MOST_MILLISECONDS = 50;

const docs = process.argv[2];
const expected = fs.readFileSync("expected", "utf8").trim().split("\n").map(JSON.parse);
const instructions = expected.filter((entry) => entry.name);
const upstream = expected.filter((entry) => entry.upstream);
const troubles = [];
let browser;
let page;

before(async () => {
  browser = await chromium.launch({ executablePath: "/usr/bin/chromium-headless-shell" });
  page = await browser.newPage({ offline: true });
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(dialog.message()));
  page.on("requestfailed", (request) => troubles.push(request.url()));
});
afterEach(() => assert.deepEqual(troubles.splice(0), []));
after(() => browser.close());

async function open(fragment = "", folder = docs) {
  await page.goto("about:blank");
  await page.goto(`${pathToFileURL(path.resolve(folder, "index.html"))}${fragment}`);
}

const heading = () => page.textContent("h1");
const row = (label) => page.textContent(`dd[data-row="${label}"]`);
const count = async () => Number((await page.textContent("#count")).replace(/\D/g, ""));

test("every entry shows the forms that nvgen has for it", async () => {
  await open();
  const shown = JSON.parse(
    await page.evaluate(() => {
      const texts = (cell) => [...cell.querySelectorAll("pre, .tag")].map((part) => part.textContent);
      const rows = (list) =>
        [...list.querySelectorAll("dd")].map((cell) => [
          cell.dataset.row,
          cell.children.length ? texts(cell) : [cell.textContent],
        ]);
      // Pictures have a test of their own.
      window.pictures = () => [];
      const describe = (entry) => {
        const [, doc, list] = details(entry);
        return [entry.name, { doc: doc.textContent, ...Object.fromEntries(rows(list)) }];
      };
      return JSON.stringify(Object.fromEntries([...entries.values()].map(describe)));
    }),
  );
  assert.ok(instructions.length > 10_000);
  for (const { name, doc, rows } of instructions) {
    assert.equal(shown[name].doc, doc.replaceAll("`", ""));
    for (const [label, texts] of Object.entries(rows)) assert.deepEqual(shown[name][label] ?? [], texts);
  }
  for (const entry of upstream) {
    for (const name of entry.instructions.length ? entry.instructions : [entry.upstream]) {
      const { LLVM = [], Clang = [] } = shown[name];
      assert.ok(
        [...LLVM, ...Clang].some((text) => text.includes(entry.upstream)),
        `${name} lacks ${entry.upstream}`,
      );
    }
  }
});

test("each spelling of an entry finds it first", async () => {
  await open();
  const sample = (all) => all.filter((_, index) => index % EVERY === 0);
  // Several operand lists may share an opcode, or a generic call.
  const owners = new Map();
  for (const { name, spellings } of instructions) {
    for (const spelling of spellings) owners.set(spelling, [...(owners.get(spelling) ?? []), name]);
  }
  const cases = [
    ...sample(instructions).flatMap((entry) => entry.spellings.map((spelling) => [spelling, owners.get(spelling)])),
    ...sample(upstream).flatMap((entry) =>
      entry.spellings.map((spelling) => [spelling, [entry.upstream, ...entry.instructions]]),
    ),
  ];
  const misses = await page.evaluate((cases) => {
    const index = new Index();
    const first = (spelling) => index.search(spelling, () => true).results[0]?.entry.name;
    return cases
      .filter(([spelling, right]) => !right.includes(first(spelling)))
      .map(([spelling]) => `${spelling}: ${first(spelling)}`);
  }, cases);
  assert.deepEqual(misses, []);
});

test("a query may be reordered, half typed, pasted, or differ in defaults", async () => {
  await open();
  for (const [query, name] of [
    ["atom.max.global.u32", "atom_global_max_u32"],
    ["atom.relaxed.gpu.global.max.u32", "atom_relaxed_gpu_global_max_u32"],
    ["ld.weak.global.u32", "ld_global_u32"],
    ["mbarrier.arrive.release.cta.shared.b64", "mbarrier_arrive_release_cta_shared_cta_b64"],
    ["cvt.f32.f16", "cvt_f32_f16"],
    ["cvt.rn.f16.f32", "cvt_rn_f16_f32"],
    ["sine", "sin_approx_f32"],
    [
      "tcgen05.mma.sp.cta_group::1.kind::f16.ashift.collector::a::lastuse",
      "tcgen05_mma_sp_cta_group_1_kind_f16_ashift_collector_a_lastuse_a_tmem",
    ],
    ["nanosl", "nanosleep_u32"],
    ["@%p1 add.rn.f32 %f1, %f2, %f3;", "add_rn_f32"],
    ["%tid.x", "sreg_tid_x"],
    ["nvptx::atom<m::relaxed, m::gpu, m::global, m::add, m::u64>(counter, 1)", "atom_relaxed_gpu_global_add_u64"],
    ["nvptx::cp<mod::async, mod::wait_group, 1>()", "cp_async_wait_group"],
    ["@llvm.nvvm.ldu.global.f.f64.p1", "ldu_global_f64"],
    ["__syncthreads()", "bar_sync"],
    ["atomically maximum returns global u32", "atom_global_max_u32"],
  ]) {
    await page.fill("#query", query);
    assert.equal(await page.evaluate(() => location.hash), `#${name}`, query);
  }
  await page.fill("#query", "ld.weak.global.u32");
  assert.match(await page.textContent("#results li"), /without weak/);
  assert.match(await page.textContent("#count"), /nvgen show/);
  await page.fill("#query", "mma");
  assert.match(await heading(), /^mma\./);
  await page.fill("#query", "zzzz");
  assert.equal(await page.locator("#results li").count(), 0);
});

test("typing, the keys, a click and the history lead to entries", async () => {
  await open();
  await page.keyboard.type("redux.sync.max");
  const titles = await page.locator("#results .title").allTextContents();
  assert.equal(await heading(), titles[0]);
  await page.keyboard.press("ArrowDown");
  assert.equal(await heading(), titles[1]);
  await page.click("#results li:nth-child(3) a");
  await page.waitForSelector("#results li:nth-child(3)[aria-current]");
  assert.equal(await heading(), titles[2]);
  await page.goBack();
  await page.waitForSelector("#results li:nth-child(2)[aria-current]");
  await page.keyboard.type("/atom");
  assert.equal(await page.inputValue("#query"), "atom");
  await page.locator("#results li").last().scrollIntoViewIfNeeded();
  await page.waitForSelector("#results li:nth-child(41)");
});

test("the filters leave a family's entries, and a target's", async () => {
  await open();
  for (const [family, target] of [
    ["", "sm_70"],
    ["warp", "sm_50"],
    ["warp", "sm_100f"],
    ["wgmma", "sm_90a"],
    ["wgmma", "sm_100a"],
  ]) {
    await page.selectOption("#family", family);
    await page.selectOption("#target", target);
    const left = instructions.filter(
      (entry) => (!family || entry.family === family) && entry.architectures.includes(target),
    );
    assert.equal(await count(), left.length);
  }
});

test("a link opens its entry", async () => {
  await open("#redux_sync_max_u32");
  assert.equal(await heading(), "redux.sync.max.u32");
  assert.match(await row("Clang"), /^unsigned int __nvvm_redux_sync_umax\(/);
  await open("#llvm.nvvm.ldg.global.i");
  assert.equal(await row("Status"), "retired");
  await open("#__nvvm_atom_add_gen_i");
  assert.match(await row("Clang"), /sequentially consistent/);
  await open("#100%");
  assert.equal(await page.inputValue("#query"), "100%");
});

test("each layout is drawn as nvgen's own grid has it", async () => {
  await open();
  const grids = expected.filter((entry) => entry.fragment);
  assert.ok(grids.length > 30);
  for (const { fragment, cells } of grids) {
    const { name, fragments } = instructions.find((entry) => entry.fragments.includes(fragment));
    const drawn = await page.evaluate(
      ([name, index]) => {
        const { family, instruction } = entries.get(name);
        const [, figure] = pictures([unpack(family, instruction).fragments[index]]);
        figure.querySelector("button")?.click();
        const line = (row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent);
        return [...figure.querySelectorAll("table")].map((table) => [...table.rows].slice(1).map(line));
      },
      [name, fragments.indexOf(fragment)],
    );
    const text = (cell) => (cell ? `T${cell.thread}:${[...new Set([cell.first, cell.last])].join("-")}` : "");
    assert.deepEqual(
      drawn,
      cells.map((lines) => lines.map((line) => line.map(text))),
      fragment,
    );
  }
});

test("a large picture shows a corner until asked, and pointing marks a thread's cells", async () => {
  await open("#wgmma_mma_async_sync_aligned_m64n128k16_f32_f16_f16");
  assert.equal(await page.locator("figure td").count(), 16 * 16);
  await page.click("figure button");
  assert.equal(await page.locator("figure td").count(), (64 * 128) / 2);
  await page.hover('td[data-thread="5"]');
  assert.equal(await page.locator("td.pointed").count(), 64 / 2);
});

test("the prose of a user's table stays text", async () => {
  await open("#pmevent", "own docs");
  assert.equal(
    await page.textContent(".doc"),
    "Keeps <img src=x onerror=alert(1)> and <i>code</i> as text &amp; more. \\",
  );
  assert.match(await row("Family"), /A <\/script><b>family<\/b> with "quotes", a \\ and \$\{alert\(1\)\}\.$/);
});

/** The processor time that a fresh page takes for each key, up to the painted frame. Other tests run meanwhile. */
async function timesOfKeys() {
  await open();
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => {
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    const { metrics } = await session.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "TaskDuration").value * 1000;
  };
  const times = [];
  for (const query of ["atom.relaxed.add", "a load of", "wgmma.m64n256k16.a_regs", "mma.sp.m16n8k64", "__nvvm_f"]) {
    await page.fill("#query", "");
    let before = await spent();
    for (const key of query) {
      await page.keyboard.type(key);
      const now = await spent();
      times.push(now - before);
      before = now;
    }
  }
  return times;
}

test(`each keystroke is answered within ${MOST_MILLISECONDS} ms`, async (context) => {
  let times = await timesOfKeys();
  // A busy machine slows a thread down too, so each key counts with its best of a few tries.
  for (let tries = 1; tries < 5 && Math.max(...times) > MOST_MILLISECONDS; tries++) {
    const again = await timesOfKeys();
    times = times.map((time, index) => Math.min(time, again[index]));
  }
  times.sort((a, b) => a - b);
  context.diagnostic(`median ${times[times.length >> 1].toFixed(1)} ms, longest ${times.at(-1).toFixed(1)} ms`);
  assert.ok(times[0] > 0 && times.at(-1) <= MOST_MILLISECONDS);
});
