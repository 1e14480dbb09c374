import { figure, printTable } from "../harness/samples.js";

/** Those that take more than one request to Gitea, whoever makes them. */
const SEVERAL_STEPS = ["read a thread", "unlabel", "assign", "find and comment", "close a duplicate"];

const sum = (tasks, key) => tasks.reduce((total, task) => total + task[key], 0);

function printCosts({ toolmint, omg }) {
  const line = (name, ours, theirs) => [
    name,
    ...["tokens", "results", "turns"].map((key) => `${figure(sum(ours, key))} / ${figure(sum(theirs, key))}`),
    `${(sum(theirs, "tokens") / sum(ours, "tokens")).toFixed(1)}x`,
    String(sum(ours, "questions")),
  ];
  console.log("The calls are scripted, and no model ran. Each pair is toolmint / omg.");
  console.log(`The definitions take ${figure(toolmint[0].definitions)} / ${figure(omg[0].definitions)} tokens.\n`);
  printTable(
    ["task", "tokens, all turns", "results, once", "turns of calls", "lead in tokens", "questions to the user"],
    [...toolmint.map((task, at) => line(task.name, [task], [omg[at]])), line("all", toolmint, omg)],
  );
  console.log();
}

const taskRow = ({ measure, ...row }) => ({
  ...row,
  runs: 1,
  async contenders(workspace) {
    const costs = await workspace.shared("tasks", async () => {
      // Only these rows need the tokenizer and Gitea.
      const measured = await (await import("../tasks/run.js")).runTasks(workspace);
      printCosts(measured);
      return measured;
    });
    return Object.fromEntries(Object.entries(costs).map(([name, tasks]) => [name, () => ({ value: measure(tasks) })]));
  },
});

export const taskRows = [
  taskRow({
    name: "task-tokens",
    title: "Tokens (o200k) to finish ten tasks on Gitea: definitions and results, over all turns",
    targets: { omg: 10 },
    measure: (tasks) => sum(tasks, "tokens"),
  }),
  taskRow({
    name: "task-turns",
    title: "Turns of calls for the five tasks of several steps",
    targets: { omg: 2 },
    measure: (tasks) =>
      sum(
        tasks.filter(({ name }) => SEVERAL_STEPS.includes(name)),
        "turns",
      ),
  }),
];
