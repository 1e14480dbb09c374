// Keeps the runs of `call --run` between processes. A run's file is a log of what was asked of it, and each request
// is one append. Every reader plays the log in its order, so overlapping calls agree on who got the last place under
// a cap, and there is no lock that a killed process could leave behind.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { sha256 } from "#platform";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { checkSnapshot, History } from "../runtime/guards/history.js";
import { MemoryRateCounter } from "../runtime/http/rate-counter.js";
import type { RunCharge, RunHistory, RunStore } from "../runtime/types.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { realPath } from "./files.js";

const VERSION = 1;

type Request = { merge: RunHistory } | { charge: readonly RunCharge[]; id: string } | { refund: readonly RunCharge[] };

/** Outside the project, so that a user's words are never committed, and no install resets a cap. */
function stateFolder(): string {
  const { XDG_STATE_HOME: state, LOCALAPPDATA: local } = process.env;
  if (state && path.isAbsolute(state)) return state;
  return (process.platform === "win32" && local) || path.join(os.homedir(), ".local", "state");
}

/** The store of one run of a whitelist. It throws a `DiagnosticError` at once if the run cannot be used. */
export function runFile(config: string | undefined, name: string): RunStore {
  const digest = sha256(JSON.stringify([realPath(locateWhitelist(config)), name])).slice(0, 32);
  const file = path.join(stateFolder(), "toolmint", "runs", `${digest}.jsonl`);
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.closeSync(fs.openSync(file, "a", 0o600));
  } catch (error) {
    throw new DiagnosticError(`Cannot keep the run in ${path.dirname(file)}: ${reasonOf(error)}.`, {
      hint: "Set XDG_STATE_HOME to a folder that you can write to.",
    });
  }
  play(file);

  const rates = new MemoryRateCounter();
  return {
    take: (key, limit) => rates.take(key, limit),
    giveBack: (key) => rates.giveBack(key),
    readRun: async () => play(file).history.snapshot([]),
    mergeRun: async (_, { facts, counts, userText }) => append(file, { merge: { facts, counts, userText } }),
    refundRun: async (_, refund) => append(file, { refund }),
    async chargeRun(_, charge) {
      const id = crypto.randomUUID();
      append(file, { charge, id });
      const { history, charged } = play(file, id);
      if (charged === undefined) throw damaged(file);
      return { charged, counts: history.counts };
    },
  };
}

/** It makes no file, since a run that has been deleted meanwhile must not pass for an empty one. */
function append(file: string, request: Request): void {
  const line = Buffer.from(`${JSON.stringify({ version: VERSION, ...request })}\n`);
  const handle = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_APPEND);
  try {
    if (fs.writeSync(handle, line) < line.length) throw damaged(file);
  } finally {
    fs.closeSync(handle);
  }
}

const damaged = (file: string) =>
  new DiagnosticError(`The run's file is damaged, so what it has spent is not known: ${file}`, {
    hint: "Name another run, or delete that file to start this one afresh.",
  });

/** The run as it is now, or as the charge `untilId` left it. */
function play(file: string, untilId?: string): { history: History; charged?: boolean } {
  const history = new History();
  // What follows the last line end is still being written.
  const lines = fs.readFileSync(file, "utf8").split("\n").slice(0, -1);
  try {
    for (const line of lines) {
      const request: Request & { version: number } = JSON.parse(line);
      if (request.version !== VERSION) throw damaged(file);
      if ("merge" in request) history.merge(checkSnapshot({ version: 1, ...request.merge }));
      else if ("refund" in request) history.refund(request.refund);
      else {
        const charged = !history.excess(request.charge);
        if (charged) history.charge(request.charge);
        if (untilId !== undefined && request.id === untilId) return { history, charged };
      }
    }
  } catch {
    throw damaged(file);
  }
  return { history };
}
