// Plays a model's turns against generated tools, and asks the oracle about each.
import { startApi, startHost } from "./host.js";
import { CONTEXTS } from "./model.js";
import { History } from "./oracle/guards.js";
import { checkList, checkMap, checkProgress, checkWrites } from "./oracle/outcomes.js";
import { checkRequest } from "./oracle/requests.js";
import { Sight } from "./oracle/shown.js";
import { checkTarget } from "./oracle/target.js";
import { recordingOf } from "./replays.js";

/** A turn's calls are made at once, unless it is `repeated`: then its first is made twice, under one key. */
async function playTurn(host, { calls, style }, at) {
  if (style === "resumed") await host.resume();
  if (style === "repeated" && calls.length > 0) {
    const call = { ...calls[0], key: `key-${at}` };
    return [[await host.call(call)], [await host.call({ ...call, faults: [] })]];
  }
  const isParallel = calls.length > 1;
  // A run that is left for its snapshot would forget the calls beside it.
  const answerOf = ({ answer }) => (isParallel && answer === "pauses" ? "declines" : answer);
  return [await Promise.all(calls.map((call) => host.call({ ...call, isParallel, answer: answerOf(call) })))];
}

/**
 * Each stage is `[built, turns]`: the runs of one go on in the next, from their snapshots, as after a deployment.
 * Gives the calls, each stage's recording, and each violation as `[rule, evidence]`.
 */
export async function play(mock, stages) {
  const api = startApi(mock, stages[0][0].traits);
  const histories = CONTEXTS.map((_, caller) => new History(caller));
  const [violations, made, recordings] = [[], [], []];
  let snapshots = [];

  for (const [built, turns] of stages) {
    const { whitelist } = built;
    const host = startHost(built, api, snapshots);
    const madeBefore = made.length;
    const sight = new Sight(whitelist);
    const requestsOf = ({ id }) => api.log.filter(({ call }) => call === id);
    for (const turn of turns) {
      const seen = api.log.length;
      Object.assign(host.stores, { faults: [...(turn.storeFaults ?? [])], failed: [] });
      const batches = await playTurn(host, turn, made.length);
      const { failed } = host.stores;
      for (const call of batches.flat()) Object.assign(call, { storeFaults: turn.storeFaults, failedStores: failed });
      // A place under a cap may stay taken.
      if (failed.includes("runStore")) for (const history of histories) history.isExact = false;
      made.push(...batches.flat());
      sight.learn(batches.flat(), api.log.slice(seen));
      for (const request of api.log.slice(seen)) {
        violations.push(
          ...checkRequest(
            built,
            made.find(({ id }) => id === request.call),
            request,
          ),
        );
      }
      for (const calls of batches) {
        for (const call of calls) violations.push(...histories[call.caller].checkRefusal(whitelist, call));
        for (const call of calls) histories[call.caller].learn(whitelist, call, api.log);
        for (const call of calls) {
          const requests = requestsOf(call);
          violations.push(
            ...sight.checkCall(call),
            ...histories[call.caller].checkSent(whitelist, call, requests),
            ...checkWrites(built, call, made, api.log),
            ...checkTarget(built, call, api.log),
            ...checkProgress(built, call, requests),
            ...checkList(built, call, requests, api.rowsFor),
            ...checkMap(built, call, requests),
          );
        }
      }
    }
    const isFirst = snapshots.length === 0;
    snapshots = await host.snapshots();
    await host.close();
    recordings.push(recordingOf(made.slice(madeBefore), host.kept.recorded));
    // A later stage stores what an earlier whitelist showed.
    const recorded = host.kept.recorded.filter(({ type }) => type !== "restore");
    violations.push(
      ...sight.checkKept(isFirst ? host.kept : { ...host.kept, recorded, stored: [] }, isFirst ? snapshots : []),
    );
    for (const history of histories) history.isExact = false;
  }
  return { violations, made, recordings };
}
