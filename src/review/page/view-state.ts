// What the reader has typed, opened and scrolled to. It is kept in the history entry, so Back and reload restore it.

type Saved = string | number | boolean;

/** Browsers ignore or refuse a page that rewrites its history entry too often. */
const SAVE_DELAY_MS = 100;

let state: Record<string, Saved> = {};
let timer: ReturnType<typeof setTimeout> | undefined;

/** Takes up the current entry's state. False if it has none, as after following a link. */
export function loadState(): boolean {
  clearTimeout(timer);
  state = { ...history.state };
  return history.state !== null;
}

export function saveState() {
  clearTimeout(timer);
  history.replaceState(state, "");
}

export const forgetState = () => history.replaceState(null, "");

export const recall = <Value extends Saved>(key: string, otherwise: Value) => (state[key] ?? otherwise) as Value;

export function remember(key: string, value: Saved) {
  state[key] = value;
  saveState();
}

/** For what changes many times a second. */
export function rememberSoon(values: Record<string, Saved>) {
  Object.assign(state, values);
  clearTimeout(timer);
  timer = setTimeout(saveState, SAVE_DELAY_MS);
}
