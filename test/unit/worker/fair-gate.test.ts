import { setImmediate as settled } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { FairGate, type Ticket } from "../../../shared/hosts/worker/fair-gate.ts";

const tickets = (count: number, flow: string, more: Partial<Ticket> = {}): Ticket[] =>
  Array(count).fill({ flow, cost: 1, ...more });

/** The flows in the order in which a gate for one lets them in, all having come while it was full. */
async function orderOf(all: Ticket[]): Promise<string> {
  const gate = new FairGate(1, 1);
  const leave = await gate.enter({ flow: "first", cost: 1 });
  let order = "";
  const passing = all.map(async (ticket) => {
    const done = await gate.enter(ticket);
    order += ticket.flow;
    done();
  });
  leave();
  await Promise.all(passing);
  expect(gate.isIdle).toBe(true);
  return order;
}

test("a flow's backlog holds up only that flow", async () => {
  expect(await orderOf([...tickets(6, "a"), ...tickets(2, "b"), ...tickets(1, "c")])).toBe("abcabaaaa");
});

test("a costly flow gets fewer turns, and is not starved", async () => {
  expect(await orderOf([...tickets(3, "s", { cost: 3 }), ...tickets(7, "a")])).toBe("saaasaaasa");
});

test("urgent tickets go first, and take turns among themselves", async () => {
  const urgent = { urgent: true };
  expect(await orderOf([...tickets(2, "a"), ...tickets(3, "X", urgent), ...tickets(1, "Y", urgent)])).toBe("XXYXaa");
});

test("only an urgent ticket uses the reserve, and a slot that has lapsed is given back once", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const gate = new FairGate(1, 1);
  const leaveSlow = await gate.enter({ flow: "slow", cost: 1, lapse: 2000 });
  for (const ticket of tickets(2, "a")) gate.enter(ticket);
  (await gate.enter({ flow: "abort", cost: 1, urgent: true }))();
  expect(gate.waiting).toBe(2);
  vi.advanceTimersByTime(2000);
  leaveSlow();
  await settled();
  expect(gate.waiting).toBe(1);
});

test("a flood of urgent tickets leaves the others half of their places", () => {
  const gate = new FairGate(8, 8);
  for (const ticket of [...tickets(100, "X", { urgent: true }), ...tickets(10, "a")]) gate.enter(ticket);
  expect(gate.waiting).toBe(110 - 8 - 4);
});
