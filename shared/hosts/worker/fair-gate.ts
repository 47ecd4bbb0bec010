export interface Ticket {
  /** Tickets of one flow go in order, and flows take turns. */
  readonly flow: string;
  /** A flow whose tickets cost twice as much gets half as many turns. */
  readonly cost: number;
  /** Waits for no ticket that is not: it takes a place of the reserve. */
  readonly urgent?: boolean;
  /** After so many milliseconds the work goes on, but its slot is given to the next. */
  readonly lapse?: number;
}

/** Gives the slot back. Calling it again does nothing. */
export type Leave = () => void;

interface Waiter {
  readonly ticket: Ticket;
  readonly turn: number;
  readonly admit: (leave: Leave) => void;
}

/**
 * Start-time fair queuing: each ticket gets a turn on a virtual clock, after its own flow's backlog and no other's.
 * So the first ticket of a flow is next, however long the other flows are.
 */
class Line {
  /** In the order of their turns. */
  readonly #waiters: Waiter[] = [];
  readonly #nextTurns = new Map<string, number>();
  #clock = 0;

  get length(): number {
    return this.#waiters.length;
  }

  add(ticket: Ticket, admit: Waiter["admit"]): void {
    const turn = Math.max(this.#clock, this.#nextTurns.get(ticket.flow) ?? 0);
    this.#nextTurns.set(ticket.flow, turn + ticket.cost);
    this.#waiters.splice(this.#waiters.findLastIndex((each) => each.turn <= turn) + 1, 0, { ticket, turn, admit });
  }

  take(): Waiter | undefined {
    const next = this.#waiters.shift();
    this.#clock = next?.turn ?? this.#clock;
    // With nobody waiting, no flow has been served at another's expense.
    if (this.length === 0) this.#nextTurns.clear();
    return next;
  }
}

/** Lets `limit` ordinary tickets and `reserve` urgent ones in at a time, and the rest in fair order. */
export class FairGate {
  readonly #limit: number;
  readonly #reserve: number;
  readonly #urgent = new Line();
  readonly #ordinary = new Line();
  #inside = 0;
  #urgentInside = 0;

  constructor(limit: number, reserve: number) {
    this.#limit = limit;
    this.#reserve = reserve;
  }

  get waiting(): number {
    return this.#urgent.length + this.#ordinary.length;
  }

  get isIdle(): boolean {
    return this.#inside === 0 && this.waiting === 0;
  }

  enter(ticket: Ticket): Promise<Leave> {
    return new Promise((admit) => {
      (ticket.urgent ? this.#urgent : this.#ordinary).add(ticket, admit);
      this.#fill();
    });
  }

  #fill(): void {
    for (let next = this.#takeNext(); next; next = this.#takeNext()) next.admit(this.#occupy(next.ticket));
  }

  #takeNext(): Waiter | undefined {
    if (this.#urgent.length > 0 && this.#urgentInside < this.#reserve) return this.#urgent.take();
    // Urgent work is quicker with less beside it. But a flood of it must not stop the rest.
    const limit = this.#urgentInside > 0 ? Math.floor(this.#limit / 2) : this.#limit;
    return this.#inside - this.#urgentInside < limit ? this.#ordinary.take() : undefined;
  }

  #occupy({ lapse, urgent }: Ticket): Leave {
    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      this.#inside--;
      if (urgent) this.#urgentInside--;
      this.#fill();
    };
    const timer = lapse === undefined ? undefined : setTimeout(leave, lapse);
    this.#inside++;
    if (urgent) this.#urgentInside++;
    return leave;
  }
}

/** A gate for each key, which exists only while it is in use. */
export class FairGates {
  readonly #gates = new Map<string, FairGate>();
  readonly #create: () => FairGate;

  constructor(limit: number, reserve: number) {
    this.#create = () => new FairGate(limit, reserve);
  }

  get waiting(): number {
    return [...this.#gates.values()].reduce((sum, gate) => sum + gate.waiting, 0);
  }

  async enter(key: string, ticket: Ticket): Promise<Leave> {
    const gate = this.#gates.get(key) ?? this.#create();
    this.#gates.set(key, gate);
    const leave = await gate.enter(ticket);
    return () => {
      leave();
      if (gate.isIdle && this.#gates.get(key) === gate) this.#gates.delete(key);
    };
  }
}
