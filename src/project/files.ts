// Finds files, tells when they change, and writes them so that a failure or an interruption leaves each one whole.
import fs from "node:fs";
import path from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";

export interface FileChange {
  /** Absolute. */
  file: string;
  action: "add" | "change" | "remove";
}

export type FileWrite = FileChange & { content?: string | Uint8Array };

const STAGED = /\.(\d+)\.toolmint-tmp$/;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Resolves the links in a path that need not exist yet. */
export function realPath(file: string): string {
  if (fs.existsSync(file) || path.dirname(file) === file) return fs.realpathSync(file);
  return path.join(realPath(path.dirname(file)), path.basename(file));
}

/** With `/` on every system, as imports and whitelists have it. */
export const relativePath = (from: string, to: string) => path.relative(from, to).replaceAll(path.sep, "/");

export const isFile = (file: string) => fs.existsSync(file) && fs.statSync(file).isFile();

export function isInside(dir: string, file: string): boolean {
  const relative = path.relative(dir, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** The first `name` in this folder or one above it. */
export function findUp(name: string, dir: string): string | undefined {
  const file = path.join(dir, name);
  if (fs.existsSync(file)) return file;
  return path.dirname(dir) === dir ? undefined : findUp(name, path.dirname(dir));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Removes what a run that was killed had staged here. */
function sweep(dir: string) {
  for (const name of fs.readdirSync(dir)) {
    const pid = STAGED.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) fs.rmSync(path.join(dir, name), { force: true });
  }
}

/** Everything is staged before anything is replaced, so a full disk costs nothing. Changes then apply in order. */
export function writeFiles(changes: FileWrite[]) {
  const steps = changes.map(({ file, action, content }) => {
    const target = action === "change" ? realPath(file) : file;
    const staged = path.join(path.dirname(target), `.${path.basename(target)}.${process.pid}.toolmint-tmp`);
    return { target, staged, action, content };
  });
  const pending = new Set<string>();
  try {
    for (const dir of new Set(steps.map(({ target }) => path.dirname(target)))) {
      fs.mkdirSync(dir, { recursive: true });
      sweep(dir);
    }
    for (const { target, staged, action, content } of steps) {
      if (content === undefined) continue;
      pending.add(staged);
      fs.writeFileSync(staged, content);
      if (action === "change") fs.chmodSync(staged, fs.statSync(target).mode);
    }
    for (const { target, staged, action } of steps) {
      if (action === "remove") fs.rmSync(target, { force: true });
      else fs.renameSync(staged, target);
      pending.delete(staged);
    }
  } finally {
    for (const staged of pending) fs.rmSync(staged, { force: true });
  }
}

/** Runs `work` to its end even under Ctrl-C, which takes effect afterwards. */
export async function uninterrupted(work: () => void) {
  let held: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals) => {
    held = signal;
  };
  const unhandled = SIGNALS.filter((signal) => process.listenerCount(signal) === 0);
  for (const signal of unhandled) process.on(signal, hold);
  try {
    work();
  } finally {
    // Signals are delivered as the event loop polls, which it has surely done after two turns.
    await nextTurn();
    await nextTurn();
    for (const signal of unhandled) process.off(signal, hold);
    if (held) process.kill(process.pid, held);
  }
}

/**
 * Differs whenever the file has been written, replaced, created or removed. For a file that changed after `readAt`,
 * it matches no later fingerprint, since what was read may be older than what is there.
 */
export function fingerprint(file: string, readAt = Infinity): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = fs.statSync(file);
    return ctimeMs >= readAt ? "changing" : `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return "absent";
  }
}
