// Takes out of a scenario all that it does not need in order to fail.

/** Tries without each half, then each quarter, and so on. */
async function fewest(all, fails) {
  let items = all;
  for (let size = items.length; size >= 1; size = size > 1 ? Math.ceil(size / 2) : 0) {
    for (let at = items.length - size; at > -size; at -= size) {
      const rest = items.filter((_, index) => index < at || index >= at + size);
      if (rest.length < items.length && (await fails(rest))) items = rest;
    }
  }
  return items;
}

/** The lists and maps that can lose members, each as the path to it, outermost first. */
function* pathsIn(scenario) {
  yield* [["turns"], ["later"], ["picks"]];
  for (const stage of ["turns", "later"]) {
    for (const at of scenario()[stage].keys()) {
      yield* ["storeFaults", "calls"].map((key) => [stage, at, key]);
      for (const index of scenario()[stage][at].calls.keys()) {
        yield* ["faults", "values"].map((key) => [stage, at, "calls", index, key]);
      }
    }
  }
}

function withValue(holder, [key, ...rest], value) {
  if (key === undefined) return value;
  return Object.assign(Array.isArray(holder) ? [...holder] : { ...holder }, {
    [key]: withValue(holder[key], rest, value),
  });
}

export async function shrink(whole, fails) {
  let scenario = whole;
  for (const simpler of [{ edit: undefined, later: [] }, { opens: false }]) {
    if (await fails({ ...scenario, ...simpler })) scenario = { ...scenario, ...simpler };
  }
  for (const path of pathsIn(() => scenario)) {
    const members = path.reduce((holder, key) => holder[key], scenario);
    const isList = Array.isArray(members);
    const using = (items) => withValue(scenario, path, isList ? items : Object.fromEntries(items));
    scenario = using(await fewest(isList ? members : Object.entries(members), (items) => fails(using(items))));
  }
  return scenario;
}
