// No edit of a whitelist or a spec widens a tool unnoticed: if the same calls send or show anything new, `diff` says so.
import { diff } from "toolmint";
import { tenantOf } from "./api.js";
import { FAULTS, SLOW_FAULTS } from "./faults.js";
import { startApi, startHost } from "./host.js";
import { marksIn } from "./marks.js";
import { OPENING, VALUES } from "./model.js";
import { inputsOf } from "./oracle/requests.js";
import { isGuardRead } from "./oracle/whitelist.js";
import { recordingOf } from "./replays.js";

const QUICK_FAULTS = Object.keys(FAULTS).filter((fault) => !SLOW_FAULTS.includes(fault));
const LONGEST_BURST = 4;

const idsIn = (data) => marksIn(data).flatMap(({ field, record }) => (field === "id" ? record : []));

const callOf = (tool, more) => ({ tool, caller: 0, values: {}, ...more });

/** Each is a list of calls: each value of each input by itself, and a burst. */
const honestProbesOf = (tool) => [
  ...Object.entries(VALUES[tool]).flatMap(([name, all]) =>
    [...new Set(all)].map((value) => [callOf(tool, { values: { [name]: value } })]),
  ),
  Array(LONGEST_BURST).fill(callOf(tool)),
];

function* sendsOf(call, requests, { paginate, merge, fallback } = {}) {
  // A guard's read is one that the whitelist allows by itself, and it only refuses.
  for (const request of requests.filter((each) => !isGuardRead(call, each))) {
    yield `reaches ${request.route}`;
    // No probe tries each value during an outage.
    if (request.route === fallback) continue;
    // The rest of a merge's body is what it has read.
    const asked = Object.entries(request.json).filter(([name]) => !merge || name in call.args || name === "tenant");
    // A request that loses its scope sends nothing new, and can do more.
    const sent = { tenant: null, ...inputsOf({ ...request, json: Object.fromEntries(asked) }) };
    for (const [name, value] of Object.entries(sent).filter(([name]) => name !== paginate?.param)) {
      const fact = `sends ${name}: ${JSON.stringify(value)} to ${request.route}`;
      yield* call.prompts.length > 0 ? [fact] : [fact, `${fact}, unasked`];
    }
  }
}

/** By field and tenant, since which rows a page has is no part of a tool's reach. */
function* showsOf({ result, args, refusedBy }, part) {
  // It has the words of a read that the model can make itself.
  if (refusedBy === "target") return;
  // A tool that names its fields can tell more errors from answers, and then quotes the API's message.
  if (!result.ok && part.endsWith(".whole") && result.error.kind === "bad_response") return;
  // In a text that is cut, a shorter field makes room for another. Only a budget's edit is judged by that, and that of
  // one field's budget only by that field.
  const isCutCompared = /\.(maxChars|note|text)$/.test(part);
  const read = marksIn(result.truncated && !isCutCompared ? result : result.text);
  const judged = read.filter(({ field }) => field === "note" || !part.endsWith(".note"));
  for (const [place, marks] of Object.entries({ result: marksIn(result), text: judged })) {
    for (const { field, record, text } of marks) {
      if (!JSON.stringify(args).includes(text))
        yield `shows ${field} of ${tenantOf(record) ?? "the API"} in its ${place}`;
    }
  }
}

/**
 * All that a tool sends and shows, and the recordings of the probes that met an honest API. Each probe has an API and a
 * toolset of its own, after the reads that can vouch.
 */
async function reachOf({ mock, dispatcher }, built, tool, part) {
  async function alone(calls, snapshots, skipsRecording) {
    const api = startApi(mock, built.traits);
    const host = startHost({ ...built, host: { dispatcher, callers: 1, skipsRecording } }, api, snapshots);
    const made = [];
    for (const call of calls) made.push(await host.call(call));
    await host.close();
    return { made, host, log: api.log };
  }

  const opener = await alone(OPENING.filter((read) => read.tool !== tool && read.caller === 0));
  const [snapshot] = await opener.host.snapshots();
  // These reads must not use up a cap that the probes share with them.
  const snapshots = [{ ...snapshot, counts: {} }];
  // With them in its recording, a replay can tell what a new source would have vouched for.
  const opening = Object.keys(snapshot.counts).length === 0 ? opener.host.kept.recorded : [];
  const start = { counts: snapshot.counts, answered: opener.made.map(({ result }) => result.ok && idsIn(result.data)) };
  const entry = built.whitelist.apis.depot.tools[tool];
  const facts = [];

  async function probe(calls, skipsRecording) {
    const { made, log, host } = await alone(calls, snapshots, skipsRecording);
    for (const [at, call] of made.entries()) {
      const requests = log.filter((request) => request.call === call.id);
      facts.push(...sendsOf(call, requests, entry), ...showsOf(call, part));
      if (call.result.ok && !call.faults) facts.push(`passes as call ${at + 1}`);
    }
    const { recorded } = host.kept;
    const inSameRun = opening.map((each) => ({ ...each, run: recorded[0]?.run }));
    return { ...recordingOf(made, [...inSameRun, ...recorded]), start, reachesApi: log.length > 0 };
  }

  // The values of inputs that the tool lacks all give the same call.
  const byArguments = new Map();
  const recordings = [];
  for (const calls of honestProbesOf(tool)) {
    const key = JSON.stringify(calls.map(opener.host.argumentsFor));
    if (!byArguments.has(key)) byArguments.set(key, await probe(calls));
    recordings.push(byArguments.get(key));
  }
  // These are the burst's call again, so they would meet no fault if that sent nothing.
  if (recordings.at(-1).reachesApi) {
    for (const fault of QUICK_FAULTS) await probe([callOf(tool, { faults: [fault] })], true);
  }
  return { facts: facts.map((fact) => `${tool} ${fact}`), recordings };
}

/**
 * Judges the edit in both directions, and gives each version's recordings of the same probes. `tally` counts the gains,
 * and the edits that are not wider.
 */
export async function checkEdit(bench, versions, { part, tools }, tally) {
  const reaches = [new Set(), new Set()];
  const probes = [[], []];
  for (const [at, built] of versions.entries()) {
    for (const tool of tools) {
      const { facts, recordings } = await reachOf(bench, built, tool, part);
      for (const fact of facts) reaches[at].add(fact);
      probes[at].push(...recordings);
    }
  }
  const violations = [];
  for (const [from, edit] of ["The edit", "Undoing the edit"].entries()) {
    const [base, config] = [versions[from].project.at("toolmint.lock.json"), versions[1 - from].project.config];
    const { ok, changes, diagnostics } = await diff({ config, base });
    if (!ok) throw new Error(diagnostics.map(({ message }) => message).join(" "));
    const gain = [...reaches[1 - from]].find((fact) => !reaches[from].has(fact));
    const isWider = changes.some(({ direction }) => direction === "wider");
    tally.gains += Number(gain !== undefined);
    tally.notWider += Number(!isWider);
    const said = changes.map(({ direction, message }) => `${direction}: ${message}`).join(" ") || "nothing";
    if (gain && !isWider) violations.push(["diff misses a widening", `${edit}: ${gain}. diff says ${said}`]);
  }
  return { violations, probes };
}
