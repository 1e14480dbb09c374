import { toolFailure } from "toolmint/runtime";
import type { AssignIssueWorkflow, LabelIssueWorkflow } from "./generated/index.js";

/** Gitea removes a label only by its id, and answers 200 when asked to add one that does not exist. */
export const labelIssue: LabelIssueWorkflow = async ({ issue, add, remove }, { tools }) => {
  if (add.length + remove.length === 0) return toolFailure("Name a label to add or remove.");
  const labels = await tools.list_labels();
  if (!labels.ok) return labels;
  const known = labels.data.map(({ name }) => name);
  const unknown = [...add, ...remove].find((name) => !known.includes(name));
  if (unknown !== undefined) return toolFailure(`There is no label "${unknown}". There are: ${known.join(", ")}.`);

  if (add.length > 0) {
    const added = await tools.add_labels({ issue, labels: add });
    if (!added.ok) return added;
  }
  for (const { id, name } of labels.data) {
    if (id === undefined || !remove.some((each) => each === name)) continue;
    const removed = await tools.remove_label({ issue, id });
    if (!removed.ok) return removed;
  }
  return { added: add, removed: remove };
};

/** Gitea replaces the whole list. It has no ETag, so a change between the two steps is lost. */
export const assignIssue: AssignIssueWorkflow = async ({ issue, login }, { tools }) => {
  const team = await tools.list_assignees();
  if (!team.ok) return team;
  // Gitea answers 500 for an unknown user, which would leave the write in doubt.
  if (!team.data.some((user) => user.login === login)) return toolFailure(`${login} cannot be assigned here.`);
  const found = await tools.get_issue({ issue });
  if (!found.ok) return found;
  const others = found.data.assignees?.flatMap((user) => user.login ?? []) ?? [];
  return tools.set_assignees({ issue, assignees: [...new Set([...others, login])] });
};
