// The files of `--audit` and `--record`: a line of JSON for each record.
import fs from "node:fs";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";

export const auditLog = (file: string) => appender(file, "the audit file");

/** For `onRecord`. */
export const recordingLog = (file: string) => appender(file, "the recording");

/** Each record is one append, so replicas can share a file and a kill loses none. */
function appender(file: string, kind: string): (record: object) => void {
  const log = openLog(file, kind);
  let isMidLine = endsMidLine(file);
  return (record) => {
    const line = Buffer.from(`${isMidLine ? "\n" : ""}${JSON.stringify(record)}\n`);
    let written = 0;
    try {
      while (written < line.length) written += fs.writeSync(log, line, written);
      isMidLine = false;
    } catch (error) {
      if (written > 0 && !blankOut(file, line.subarray(0, written))) isMidLine = true;
      throw error;
    }
  };
}

function openLog(file: string, kind: string): number {
  try {
    return fs.openSync(file, "a", 0o600);
  } catch (error) {
    throw new DiagnosticError(`Cannot write ${kind} ${file}: ${reasonOf(error)}`);
  }
}

/** As a machine that has crashed may leave it. */
const endsMidLine = (file: string) => withTail(file, 1, (tail) => /[^\n ]/.test(tail.toString()));

/**
 * Overwrites the part of a record that fitted on a full disk with spaces, which JSON allows before the next. Cutting the
 * file short could take another replica's record along.
 */
function blankOut(file: string, part: Buffer): boolean {
  return withTail(file, part.length, (tail, handle, at) => {
    return (
      tail.equals(part) && fs.writeSync(handle, part.toString("latin1").replace(/[^\n]/g, " "), at) === part.length
    );
  });
}

/** False where the file's last bytes cannot be used, as in a pipe. */
function withTail(file: string, length: number, use: (tail: Buffer, handle: number, at: number) => boolean): boolean {
  let handle: number | undefined;
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile() || stats.size < length) return false;
    handle = fs.openSync(file, "r+");
    const tail = Buffer.alloc(length);
    fs.readSync(handle, tail, 0, length, stats.size - length);
    return use(tail, handle, stats.size - length);
  } catch {
    return false;
  } finally {
    if (handle !== undefined) fs.closeSync(handle);
  }
}
