// What passes between the server and the page. Objects of a cluster never do: they hold pod templates.

import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import type { CellState } from "../../shared/contract/campaign-status.ts";
import type { CommandEntry } from "../../shared/contract/history.ts";
import type { ReleaseStatus } from "../../shared/contract/release-status.ts";
import type { ReleaseCommand } from "../../shared/contract/requests.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import type { Concern, ShownPhase, StepProgress } from "../output/shown.ts";

export interface Address {
  readonly kind: "Release" | "Campaign";
  readonly cluster: string;
  readonly namespace: string;
  readonly name: string;
}

/** The parts of the list, from the top. */
export const GROUPS = ["trouble", "person", "running", "recent"] as const;

export type Group = (typeof GROUPS)[number];

export interface Summary {
  readonly address: Address;
  readonly phase: ShownPhase | "Unreadable";
  readonly active: boolean;
  readonly group: Group;
  readonly concerns: readonly Concern[];
  /** When it began or, once it is over, when it ended. */
  readonly since: Instant;
  readonly progress: string;
  /** As the command line takes them: `deploy/web`. A Campaign has several. */
  readonly targets: readonly string[];
  /** The new ones. */
  readonly images: readonly string[];
  /** What else a search is to find it by, such as the old images, and a Campaign's clusters. */
  readonly keywords: readonly string[];
}

export interface Filter {
  /** Words that must all be found. */
  readonly search?: string;
  /** A phase, or a group. */
  readonly phase?: string;
}

export type Command = Pick<ReleaseCommand, "action" | "full" | "step" | "force">;

/** A command that would have an effect now. */
export interface AvailableAction {
  readonly command: Command;
  readonly label: string;
  readonly consequence: string;
  /** What will run, and where. */
  readonly facts: readonly Fact[];
  /** It discards something, or ships to everyone. */
  readonly grave: boolean;
}

export interface Fact {
  readonly label: string;
  readonly values: readonly string[];
}

export interface HistoryLine {
  readonly at: Instant;
  readonly text: string;
}

export interface Common extends Summary {
  readonly message: string;
  /** What is wrong, beyond what the message says. */
  readonly findings: readonly string[];
  readonly noEngine?: string;
  readonly origin: Pick<CommandEntry, "action" | "actor" | "reason"> & { readonly at: Instant };
  readonly actions: readonly AvailableAction[];
  readonly history: readonly HistoryLine[];
}

export interface StepView extends StepProgress {
  readonly metrics: readonly MetricRecord[];
}

export interface Change {
  readonly field: string;
  /** Only images come with their values. */
  readonly from?: string;
  readonly to?: string;
}

export interface ReleaseDetail extends Common, Pick<ReleaseStatus, "weight" | "pods" | "attempt"> {
  readonly kind: "Release";
  readonly target: string;
  readonly warnings: readonly string[];
  readonly changes: readonly Change[];
  readonly steps: readonly StepView[];
  readonly background: readonly MetricRecord[];
}

export interface CellView {
  readonly state: CellState;
  readonly remark?: string;
  readonly release?: Address;
}

export interface ClusterRow {
  readonly cluster: string;
  readonly note?: string;
  /** In the order of the Campaign's releases. */
  readonly cells: readonly CellView[];
  readonly metrics: readonly MetricRecord[];
}

export interface WaveView {
  readonly title: string;
  readonly current: boolean;
  readonly remark: string;
  readonly rows: readonly ClusterRow[];
}

export interface CampaignDetail extends Common {
  readonly kind: "Campaign";
  readonly releases: readonly string[];
  readonly waves: readonly WaveView[];
}

export type Detail = ReleaseDetail | CampaignDetail;

export interface ClusterState {
  readonly name: string;
  /** When the cluster last answered. */
  readonly readAt?: Instant;
  readonly problem?: string;
  /** A read is long overdue, though none has failed. */
  readonly slow?: boolean;
}

export interface Board {
  readonly now: Instant;
  /** Where commands go. Without one they are carried out directly. */
  readonly queueUrl?: string;
  readonly clusters: readonly ClusterState[];
  /** All that is active or in trouble, and of the rest the latest that pass the filter. */
  readonly summaries: readonly Summary[];
  /** The resource that the page asked for, if it exists. */
  readonly detail?: Detail;
}

export interface CommandRequest extends Address, Command {
  readonly reason?: string;
  /** ROLLBACK only: asks what it would do. */
  readonly dryRun?: boolean;
}

export interface Outcome {
  /** `sent` is a command that the queue has, and no engine has handled yet. */
  readonly result: CommandEntry["result"] | "sent";
  readonly detail?: string;
}
