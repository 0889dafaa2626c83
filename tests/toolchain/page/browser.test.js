// `mod.rs` runs this with the folder of the reference, in one that has `expected`, `answers.json` and `own docs`.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { after, afterEach, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { isDeepStrictEqual } = require("node:util");
const { chromium } = require("playwright-core");

/** One in so many entries is looked up by each of its spellings. */
const EVERY = process.env.NVGEN_EXHAUSTIVE === "1" ? 1 : 23;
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
  page = await browser.newPage({ offline: true, permissions: ["clipboard-read", "clipboard-write"] });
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
const opened = () => page.evaluate(() => location.hash.slice(1));
const titles = () => page.locator("#results .title").allTextContents();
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
      window.code = (text) => element("pre", {}, text);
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

test("each spelling of an entry names it", async () => {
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
  const misses = await page.evaluate(
    (cases) => cases.filter(([spelling, right]) => !lookUp(spelling).entries.some(({ name }) => right.includes(name))),
    cases,
  );
  assert.deepEqual(misses, []);
});

test("the page and `show` agree on opcodes, statements and CUDA's names", async (context) => {
  await open();
  const text = fs.readFileSync("answers.json", "utf8");
  const own = await page.evaluate((text) => {
    const describe = (entry) => ({
      name: entry.name,
      call: details(entry)[2].querySelector('[data-row="C++"] pre')?.textContent ?? null,
      architectures: targets.architectures.filter((architecture) => existsOn(entry, architecture)),
    });
    window.pictures = () => [];
    const answers = JSON.parse(text).map(({ query, first }) => {
      const { entries, reason } = lookUp(query);
      const entry = entries.find(({ name }) => name === first?.name);
      return { names: entries.map(({ name }) => name), reason, first: entry && describe(entry) };
    });
    return JSON.stringify(answers);
  }, text);
  const [ofShow, ofPage] = [JSON.parse(text), JSON.parse(own)];
  const agree = ({ query, names, reason, first }, other) => {
    if (!names.length) {
      const isAboutOneWord = /has no modifier|control flow|wrong order| takes \d/.test(reason);
      return !other.names.length && other.reason && (!isAboutOneWord || reason.includes(other.reason));
    }
    // For a statement the page also lists the wrappers that have the same PTX with other types.
    // It opens none if several instructions fit, as for `st.bulk`, where only the width of a register tells which.
    const isUnsure = names.length > 1 || query.includes("st.bulk");
    const opensTheSame = other.reason ? isUnsure : isDeepStrictEqual(names, other.names.slice(0, 1));
    const hasNoOthers = /\s/.test(query) ? opensTheSame : names.length === other.names.length;
    return hasNoOthers && names.every((name) => other.names.includes(name)) && isDeepStrictEqual(first, other.first);
  };
  const differences = ofShow.flatMap((show, index) =>
    agree(show, ofPage[index]) ? [] : { show, page: ofPage[index] },
  );
  assert.equal(differences.length, 0, differences.slice(0, 10).map(JSON.stringify).join("\n"));
  for (const kind of ["common", "rare", "invalid"]) {
    const { length } = ofShow.filter((answer) => answer.kind === kind);
    context.diagnostic(`${length} ${kind}`);
    assert.ok(length > 300);
  }
});

test("a query that names an entry opens it", async () => {
  await open();
  for (const [query, name] of [
    ["atom.max.global.u32", "atom_global_max_u32"],
    ["cvt.rz.f16.s16 %rs1, %rs2;", "cvt_rz_f16_s16"],
    ["cp.async.ca.shared.global [%r1], [%rd1], 16;", "cp_async_ca_shared_global_16"],
    ["cp.async.ca.shared.global [%r1], [%rd1], 16, 8;", "cp_async_ca_shared_global_16_partial"],
    ["{ cvt.rn.f16.f32 %rs1, %f2;}", "cvt_rn_f16_f32"],
    ["cvt.rn.f16.f32\t%rs1, %f2;", "cvt_rn_f16_f32"],
    ["@%p1 add.rn.f32 %f1, %f2, %f3;", "add_rn_f32"],
    ["mov.u32 %r1, %clock;", "sreg_clock"],
    ['asm volatile("mov.u32 %0, " "%%laneid;\\n\\t" : "=r"(lane));', "sreg_laneid"],
    ["tex.1d.v4.f32.f32 {a, b, c, d}, [%rd1, {%f1}], {%r1};", "tex_1d_v4_f32_f32_offset"],
    ["tex.1d.v4.f32.f32 {a, b, c, d}, [%rd1, %f1], %r1;", "tex_1d_v4_f32_f32_compare"],
    ["%%tid.y", "sreg_tid_y"],
    ["%tid.x", "sreg_tid_x"],
    ["nvptx::atom<m::relaxed, m::gpu, m::global, m::add, m::u64>(counter, 1)", "atom_relaxed_gpu_global_add_u64"],
    ["nvptx::cp<mod::async, mod::wait_group, 1>()", "cp_async_wait_group"],
    ["@llvm.nvvm.ldu.global.f.f64.p1", "ldu_global_f64"],
    ["__syncthreads()", "bar_sync"],
    ["__shfl_sync", "shfl_sync_idx_b32"],
    ["atomicMax(&best, value);", "atom_max_s32"],
    ["ld.local.u32", "ld_local_u32"],
  ]) {
    await page.fill("#query", query);
    assert.equal(await opened(), name, query);
  }
  assert.match(await row("C++"), /nvptx::ld<.*local, .*u32>\(addr\)/);
});

test("any other query opens nothing, and says why", async () => {
  await open();
  for (const [query, reason] of [
    ["ret;", /control flow/],
    ["ld.acquire.u32", /lacks one of .*\.gpu/],
    ["ld.globl.u32", /no modifier \.globl/],
    ["add.s32 %r1;", /takes 3 operands/],
    ["cp.async.ca.shared.global [%r1], [%rd1], SIZE;", /Several instructions fit/],
    ["cp.async.ca.shared.global [%0], [%1], 16, %2;", /Several instructions fit/],
    ["ldmatrix.sync.aligned.m8n8.x1.b16 %r1, [%rd1];", /needs 1 register in braces/],
    ["zzzz", /^0 entries/],
  ]) {
    await page.fill("#query", query);
    assert.match(await page.textContent("#count"), reason);
    assert.deepEqual([await opened(), await heading()], ["", "Not here"]);
  }
  await page.fill("#query", "ld.globl.u32");
  assert.match(await page.textContent("#results li"), /^Similar.*without globl/);
  await page.selectOption("#target", "sm_80");
  await page.fill("#query", "wgmma.fence.sync.aligned");
  assert.match(await page.textContent("#count"), /needs sm_90a/);
  assert.deepEqual([await opened(), await titles()], ["", []]);
});

test("plain words and parts of names list the best entry first, with its targets", async () => {
  await open();
  for (const [query, title] of [
    ["population count", /^popc\./],
    ["matrix multiply", /^mma\./],
    ["matrices multiplication", /^mma\./],
    ["count leading zeros", /^clz\./],
    ["compare and swap", /^atom\.cas\./],
    ["fused multiply-add", /^fma\./],
    ["warp shuffles", /^shfl\./],
    ["sine", /^sin\./],
    ["atomically maximum returns global u32", /^atom\.global\.max\.u32$/],
    ["mma", /^mma\./],
    ["mma m16n8k16 bf16", /^mma\.sync\.aligned\.m16n8k16\./],
    ["nanosl", /^nanosleep\.u32$/],
  ]) {
    await page.fill("#query", query);
    assert.match((await titles())[0], title, query);
    assert.equal(await opened(), "");
  }
  assert.equal(await page.textContent("#results .targets"), "sm_70 and PTX 6.3");
});

test("the keys, a click, the history and a reload lead to entries", async () => {
  await open("#popc_b32");
  await page.keyboard.type("/redux.sync.max");
  const listed = await titles();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.equal(await heading(), listed[1]);
  await page.click("#results li:nth-child(3) a");
  assert.equal(await heading(), listed[2]);
  for (const expected of [listed[1], "Not here", "popc.b32"]) {
    await page.goBack();
    assert.equal(await heading(), expected);
  }

  for (const query of ["clz.b32", "brev", "brev.b32"]) await page.fill("#query", query);
  await page.goBack();
  assert.equal(await heading(), "clz.b32");

  await page.fill("#query", "atomic sum");
  await page.selectOption("#family", "red");
  await page.selectOption("#target", "sm_80");
  await page.press("#query", "Enter");
  const state = () => Promise.all([...["#query", "#family", "#target"].map((id) => page.inputValue(id)), heading()]);
  const before = await state();
  await page.reload();
  assert.deepEqual(await state(), before);

  await page.locator("#results li").last().scrollIntoViewIfNeeded();
  await page.waitForSelector("#results li:nth-child(41)");
  await page.focus("#results");
  await page.keyboard.press("Tab");
  assert.ok(await page.evaluate(() => document.activeElement.closest("main") !== null));
});

test("a button copies a form with its include", async () => {
  await open("#popc_b32");
  await page.click('[data-row="C"] button');
  await page.waitForSelector("text=Copied");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, "#include <nvptx/integer.h>\nuint32_t ptx_popc_b32(uint32_t value)");
});

test("on a phone the list or the entry has the screen", async (context) => {
  const usual = page.viewportSize();
  context.after(() => page.setViewportSize(usual));
  await page.setViewportSize({ width: 390, height: 800 });
  await open();
  await page.fill("#query", "popc");
  await page.click("#results a");
  assert.ok((await page.locator("main").boundingBox()).height > 700);
  await page.click("#back");
  assert.deepEqual([await page.isVisible("nav"), await page.isVisible("main")], [true, false]);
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
  const follow = (name) => page.evaluate((name) => location.assign(`#${name}`), name);
  await follow("llvm.nvvm.ldg.global.i");
  assert.equal(await row("Status"), "retired");
  await follow("__nvvm_atom_add_gen_i");
  assert.match(await row("Clang"), /sequentially consistent/);
  await follow("__nvvm_ldg_f4");
  assert.match(await row("Clang"), /__nvvm_ldg_f4\(_ExtVector<4, float> const \*\)/);
  await follow("redux_sync_max_u16");
  assert.deepEqual([await heading(), await opened()], ["Not here", "redux_sync_max_u16"]);
  await follow("100%");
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
        const { family, row } = entries.get(name);
        const [, figure] = pictures([signatureOf(family, row).fragments[index]]);
        figure.querySelector(":scope > button")?.click();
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

test("a large picture shows a corner until asked, and the pointer or the keys mark a thread's cells", async () => {
  await open("#wgmma_mma_async_sync_aligned_m64n128k16_f32_f16_f16");
  assert.equal(await page.locator("figure td").count(), 16 * 16);
  await page.click("figure > button");
  assert.equal(await page.locator("figure td").count(), (64 * 128) / 2);
  await page.hover('td[data-thread="5"]');
  assert.equal(await page.locator("td.pointed").count(), 64 / 2);
  await page.press("figure input", "ArrowUp");
  assert.equal(await page.locator('td.pointed[data-thread="6"]').count(), 64 / 2);
});

test("the prose of a user's table stays text, and is found in any script", async () => {
  await open("#pmevent", "own docs");
  assert.equal(
    await page.textContent(".doc"),
    "Keeps <img src=x onerror=alert(1)> and <i>code</i> as text &amp; more. \\",
  );
  assert.match(await row("Family"), /A <\/script><b>family<\/b> with "quotes", a \\ and \$\{alert\(1\)\}\. /);
  for (const word of ["счётчик", "计数器", "ZÄHLER"]) {
    await page.fill("#query", word);
    assert.deepEqual(await titles(), ["pmevent"]);
  }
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
