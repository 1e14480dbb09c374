import { check, diff, generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { inPath, inQuery, integer, object, string } from "../support/depot.js";
import { run } from "../support/project.js";
import { errorsOf, generated, refused, rewrite } from "./support.js";

const LOCK = "toolmint.lock.json";
const crates = (fields, tool, parameters = [inQuery("q")]) => ({
  spec: { paths: { "/crates": { get: { parameters, returns: object({ id: integer, owner: object(fields) }) } } } },
  tool: { input: null, ...tool },
});

describe("the lock", () => {
  test("does not depend on the order of a spec's or a whitelist's keys", async () => {
    const one = await generated(crates({ a: string, b: string }, { timeout: "3s", retry: 1 }));
    const other = await generated(crates({ b: string, a: string }, { retry: 1, timeout: "3s" }));
    expect(other.read(LOCK)).toBe(one.read(LOCK));
  });

  test("does not change when a spec reorders fields, parameters, enums and unions", async () => {
    const setup = (order) => {
      const fields = Object.entries({
        a: string,
        b: { enum: order(["x", "y"]) },
        c: { oneOf: order([string, integer]) },
      });
      const body = object(Object.fromEntries(order(fields)), { required: order(["a", "b", "c"]) });
      const parameters = order([inQuery("q", string, { explode: false }), inQuery("n", integer, { explode: false })]);
      return {
        spec: { paths: { "/crates": { post: { parameters, body, returns: body } } } },
        tool: { output: ["b", "c"] },
      };
    };
    const one = await generated(setup((list) => list));
    expect((await generated(setup((list) => list.toReversed()))).read(LOCK)).toBe(one.read(LOCK));
  });

  test("is left as a formatter has laid it out", async () => {
    const project = await generated(crates({ a: string }));
    const formatted = JSON.stringify(JSON.parse(project.read(LOCK)), null, "\t");
    project.write(LOCK, formatted);
    expect(await check({ config: project.config })).toMatchObject({ ok: true, changes: [] });
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, changes: [] });
  });

  describe("in a merge of two branches that each add a tool", () => {
    const having = (names, fields = { name: string }) => ({
      ...crates(fields),
      tools: Object.fromEntries([...names].map((name) => [name, { output: ["owner.*"], description: `Bay ${name}.` }])),
    });
    /** Leaves git's merge of the three locks in a project that has the `merged` setup. */
    async function merge(base, ours, theirs, merged, ...flags) {
      const project = await generated(ours);
      project.write("base", (await generated(base)).read(LOCK));
      project.write("theirs", (await generated(theirs)).read(LOCK));
      const { code } = await run("git", ["merge-file", ...flags, LOCK, "base", "theirs"], { cwd: project.dir });
      rewrite(project, merged);
      return { project, conflicts: code };
    }

    test("has no conflict where the whitelist has none, though their names are neighbours", async () => {
      const { project, conflicts } = await merge(having("az"), having("maz"), having("azn"), having("mazn"));
      expect(conflicts).toBe(0);
      expect(project.read(LOCK)).toBe((await generated(having("mazn"))).read(LOCK));
    });

    test.for([[[]], [["--diff3"]]])("is mended by generate, which still refuses a new widening %s", async ([flags]) => {
      const { project, conflicts } = await merge(having("a"), having("am"), having("an"), having("amn"), ...flags);
      expect(conflicts).toBeGreaterThan(0);
      rewrite(project, having("amn", { name: string, email: string }));
      expect((await generate({ config: project.config })).widenings.map(({ tool }) => tool)).toEqual(["a", "m", "n"]);
      rewrite(project, having("amn"));
      expect(errorsOf(await generate({ config: project.config }))).toEqual([]);
      expect(project.read(LOCK)).toBe((await generated(having("amn"))).read(LOCK));
    });

    test("refuses a widening of what one branch showed, though the other branch had not shown it", async () => {
      const showing = (output, fields = { name: string }) => crates(fields, { output });
      const [ours, merged] = [showing(["owner.*"]), showing(["owner.*"], { name: string, email: string })];
      const { project } = await merge(showing(["id"]), ours, showing(["owner.name"]), merged);
      expect((await generate({ config: project.config })).widenings).toEqual([
        { tool: "t", message: expect.stringContaining("`owner.email`") },
      ]);
    });

    test("refuses a limit that is looser than the one that a branch had accepted", async () => {
      const upTo = (maximum) => crates({}, { output: ["id"], input: ["n"] }, [inQuery("n", { ...integer, maximum })]);
      for (const [maximum, count] of [
        [7, 0],
        [9, 2],
      ]) {
        const { project } = await merge(upTo(5), upTo(6), upTo(7), upTo(maximum));
        expect((await generate({ config: project.config })).widenings).toHaveLength(count);
      }
    });

    test("keeps a widening that one branch had accepted", async () => {
      const grown = { name: string, email: string };
      const { project } = await merge(having("a"), having("am"), having("an", grown), having("amn", grown));
      expect((await generate({ config: project.config })).widenings.map(({ tool }) => tool)).toEqual(["m"]);
    });
  });

  test("names nothing that is withheld, and ignores other operations", async () => {
    const setup = crates({ name: string, salary: integer }, { output: ["owner.name"] }, [
      inPath("id"),
      inQuery("debug"),
    ]);
    setup.spec.paths = { "/crates/{id}": setup.spec.paths["/crates"], "/pallets/export": { get: {} } };
    expect((await generated(setup)).read(LOCK)).not.toMatch(/salary|debug|export/);
  });

  test("holds no literal secret", async () => {
    const setup = crates({ a: string }, { input: { api_key: { value: "dummy-input" } } }, [inQuery("api_key")]);
    setup.spec.security = [{ basic: [] }];
    setup.spec.components = { securitySchemes: { basic: { type: "http", scheme: "basic" } } };
    setup.api = {
      source: "http://127.0.0.1:1/spec?token=dummy-source",
      auth: { basic: { username: "keeper", password: { value: "dummy-password" } } },
      headers: { "X-Api-Key": "dummy-header", "X-Sig": { value: "dummy-marked", secret: true }, "X-Mode": "live" },
    };
    const text = (await generated(setup)).read(LOCK);
    expect(text).not.toContain("dummy");
    expect(text).toContain("live");
  });

  test("spells out characters that would hide text in a pull request", async () => {
    const project = await generated(crates({ a: string }, { description: "Lists\u202e crates\u{e0041}" }));
    expect(project.read(LOCK)).toContain(String.raw`Lists\u202e crates\udb40\udc41`);
  });

  test.for([
    ["of a newer format", (text) => text.replace('"format": 3', '"format": 4'), /lock format 4.*up to 3/],
    ["with a merge conflict", (text) => `<<<<<<< ours\n${text}`, /merge conflict/],
    ["that is cut short", (text) => text.slice(0, 80), /not a toolmint lock/],
    ["that lacks a part", (text) => text.replace('"request"', '"other"'), /tools\.t\.reach\.request is missing/],
    ["that is null", () => "null", /not a toolmint lock/],
  ])("%s is refused, and kept", async ([, damage, message]) => {
    const project = await generated(crates({ a: string }));
    const damaged = damage(project.read(LOCK));
    project.write(LOCK, damaged);
    expect(errorsOf(await generate({ config: project.config }))[0]).toMatch(message);
    expect(project.read(LOCK)).toBe(damaged);
  });

  test("reads the same with a byte order mark and CRLF", async () => {
    const project = await generated(crates({ a: string }));
    project.write(LOCK, `\ufeff${project.read(LOCK).replaceAll("\n", "\r\n")}`);
    expect(await diff({ config: project.config, base: project.at(LOCK) })).toMatchObject({ ok: true, changes: [] });
  });
});

describe("a widening that comes from the spec", () => {
  const subtree = { output: ["owner.*"] };
  const email = [expect.stringContaining("`owner.email`")];

  test("is refused until it is accepted", async () => {
    const project = await generated(crates({ name: string }, subtree));
    const lock = project.read(LOCK);
    rewrite(project, crates({ name: string, email: string }, subtree));
    expect(await project.toolmint("generate")).toMatchObject({
      code: 1,
      output: expect.stringContaining("owner.email"),
    });
    expect(project.read(LOCK)).toBe(lock);
    expect(await project.toolmint("generate", "--accept")).toMatchObject({ code: 0 });
    expect(project.read(LOCK)).toContain("email");
  });

  test("is told from the edit beside it", async () => {
    const edited = { output: ["id", "owner.*"], input: ["q"] };
    expect(await refused(crates({ name: string }, subtree), crates({ name: string }, edited))).toEqual([]);
    expect(await refused(crates({ name: string }, subtree), crates({ name: string, email: string }, edited))).toEqual(
      email,
    );
  });

  test("is not one that an edit has shut out, or has named", async () => {
    const grown = (output) => crates({ name: string, email: string }, { output });
    expect(await refused(crates({ name: string }, subtree), grown(["owner.name"]))).toEqual([]);
    expect(await refused(crates({ name: string }, { output: ["id"] }), grown(["id", "owner.email"]))).toEqual([]);
  });

  test("is found in a tool that depends on others", async () => {
    const linked = (fields, output) => ({
      ...crates(fields),
      tools: { u: { input: null, output: ["id"] }, t: { input: null, output, requires: ["u"], fallback: "u" } },
    });
    const grown = linked({ name: string, email: string }, ["id", "owner.*"]);
    expect(await refused(linked({ name: string }, ["owner.*"]), grown)).toEqual(email);
  });

  describe("cannot be told from an edit where the old entry no longer fits, so all but newly named fields need --accept", () => {
    const state = (...members) => inQuery("state", { ...string, enum: members });
    const limited = (minimum, maximum) => inQuery("n", { ...integer, minimum, maximum });
    const taking = (input, parameters, more) => crates({}, { output: ["id"], input, ...more }, parameters);
    const withId = (operationId, parameters, input) => {
      const setup = taking(input, parameters, { operation: operationId });
      setup.spec.paths["/crates"].get.operationId = operationId;
      return setup;
    };

    test.for([
      ["an input is renamed", taking(["q"], [inQuery("q")]), taking(["query"], [inQuery("query")]), []],
      [
        "the only output is renamed",
        crates({ name: string }, { output: ["owner.name"] }),
        crates({ title: string }, { output: ["owner.title"] }),
        [],
      ],
      [
        "an input is renamed, and a subtree grows",
        crates({ name: string }, { ...subtree, input: ["q"] }),
        crates({ name: string, email: string }, { ...subtree, input: ["query"] }, [inQuery("query")]),
        ["`owner.email`"],
      ],
      [
        "an input that the spec loosens is named in another way",
        taking(["q", "state"], [inQuery("q"), state("open")]),
        taking(["query.state"], [state("open", "lost")]),
        ["lost"],
      ],
      [
        "an input is lost",
        taking(["q", "state"], [inQuery("q"), state("open")]),
        taking(["state"], [state("open", "lost")]),
        ["lost"],
      ],
      [
        "a fixed value is refused",
        taking({ n: { value: 1 }, state: null }, [limited(0, 5), state("open")]),
        taking({ n: { value: 2 }, state: null }, [limited(2, 5), state("open", "lost")]),
        ["`query.n`", "lost"],
      ],
      [
        "the operation is renamed",
        withId("list", [state("open")], ["state"]),
        withId("listCrates", [state("open", "lost")], { state: { description: "Where it is." } }),
        ["lost"],
      ],
      ["but the edit only narrows", taking(["q"], [inQuery("q")]), taking(null, [inQuery("query")]), []],
    ])("%s", async ([, before, after, named]) => {
      const project = await generated(before);
      rewrite(project, after);
      const { ok, widenings, diagnostics } = await generate({ config: project.config });
      expect(widenings).toEqual(
        named.map((text) => ({ tool: "t", message: expect.stringContaining(text), uncertain: true })),
      );
      expect(ok).toBe(named.length === 0);
      expect(diagnostics.map(({ message, hint }) => `${message} ${hint}`)).toEqual(
        named.map(() => expect.stringMatching(/no longer fits.*cannot tell.*--accept/)),
      );
      expect(await generate({ config: project.config, accept: true })).toMatchObject({ ok: true });
    });
  });

  test("is not excused by an edit that loosens the same input in another way", async () => {
    const limited = (maximum, rules) =>
      crates({}, { output: ["id"], input: { n: rules } }, [inQuery("n", { ...integer, maximum })]);
    expect(
      await refused(limited(5, { minimum: 2, default: 2 }), limited(9, { as: "size", minimum: 1, default: 2 })),
    ).toEqual([expect.stringContaining("maximum")]);
  });

  test("is not suspected of an entry that holds a secret, or names tools that have been renamed", async () => {
    const parameters = [inQuery("q"), inQuery("api_key", { ...string, pattern: "^dummy" })];
    const linked = (source, output) => ({
      ...crates({ name: string }, {}, parameters),
      tools: {
        [source]: { input: ["q"], output: ["id"] },
        t: {
          input: { q: { from: `${source}.id`, required: true }, api_key: { value: "dummy-key" } },
          output,
          requires: [source],
          fallback: source,
        },
      },
    });
    expect(await refused(linked("u", ["id"]), linked("v", ["id", "owner.name"]))).toEqual([]);
  });

  test("is found under a renamed argument, and in a renamed tool", async () => {
    const limited = (maximum, rules) =>
      crates({}, { output: ["id"], input: { n: rules } }, [inQuery("n", { ...integer, maximum })]);
    expect(await refused(limited(5, null), limited(9, { as: "size" }))).toEqual([expect.stringContaining("maximum")]);
    const renamed = crates({ name: string, email: string }, subtree);
    expect(await refused(crates({ name: string }, subtree), { ...renamed, tools: { u: renamed.tool } })).toEqual(email);
  });

  test.each([
    ["edited", (files) => files.replace("      t:", "      u:\n        timeout: 3s")],
    ["in a renamed API", (files) => files.replace("      t:", "      u:").replace("  depot:", "  yard:")],
  ])("is found in a tool that is renamed and %s", async (_, edit) => {
    const project = await generated(crates({ name: string }, subtree));
    rewrite(project, crates({ name: string, email: string }, subtree));
    project.write("toolmint.yaml", edit(project.read("toolmint.yaml")));
    expect((await generate({ config: project.config })).widenings).toEqual([{ tool: "u", message: email[0] }]);
  });

  test("is not what the author of a replacing tool asked for", async () => {
    const replaced = { ...crates({ name: string }), tools: { u: { input: "all", output: "all" } } };
    expect(await refused(crates({ name: string }, { output: ["id"] }), replaced)).toEqual([]);
  });

  test("includes a new server, but not a new secret", async () => {
    const served = (port, key) => {
      const setup = { ...crates({ a: string }), api: { baseUrl: null, headers: { "X-Key": key } } };
      setup.spec.servers = [{ url: `http://127.0.0.1:${port}` }];
      return setup;
    };
    expect(await refused(served(1, "dummy-old"), served(1, "dummy-new"))).toEqual([]);
    expect(await refused(served(1, "dummy-old"), served(2, "dummy-new"))).toEqual([
      expect.stringContaining("127.0.0.1:2"),
    ]);
  });
});
