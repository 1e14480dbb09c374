// The code of the simulated project. Whitelists change around it, and it stays as it is.

export const smallRefund = ({ cents }) =>
  cents > 5000 ? `That is too much. ${"Ask for less. ".repeat(40)}` : undefined;

export const afterReading = async (input, _, { tools }) => {
  await tools.get_order({ id: input.id });
  return smallRefund(input);
};

export const shout = (text) => `${text}!`;

export const countRows = (_, data) => `The answer has ${Object.keys(data).length} parts.`;

export const always = () => true;

export const peek = ({ id }, { tools }) => tools.get_order({ id });

/** Two writes, so that it can fail between them. It refunds no order whose status is 1. */
export async function settle({ id, cents }, { tools }) {
  const order = await tools.get_order({ id });
  if (!order.ok || order.data?.status === 1) return order;
  const first = await tools.refund({ id, cents });
  return first.ok ? tools.refund({ id, cents: 3 }) : first;
}
