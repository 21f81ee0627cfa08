import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import { z } from "zod";
import { parseJson } from "../../../../schemas/json.ts";
import type { Member } from "../../../hosting/partitions.ts";
import { assign, type Candidate } from "./assignment.ts";
import { kafkaType } from "./errors.ts";
import { Link } from "./link.ts";
import type { Broker } from "./protocol.ts";
import type { Settings } from "./settings.ts";
import { toJson } from "./writing.ts";

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;

export interface Group {
  readonly id: string;
  readonly topic: string;
  readonly partitions: readonly number[];
}

/** How long a silent worker keeps its partitions. Brokers allow no less than 6 s. */
const SESSION_MS = 8000;
const HEARTBEAT_MS = 1000;
const REBALANCE_MS = 10_000;
const JOIN_LIMIT_MS = REBALANCE_MS + 5000;
const LEAVE_LIMIT_MS = 3000;
const PROTOCOL = "artel-handover";
const PROTOCOL_VERSION = 1;
const EXPELLED = ["UNKNOWN_MEMBER_ID", "ILLEGAL_GENERATION"];

/** What members tell each other. Workers of other releases read it, so its names stay. */
const MemberData = z.object({ held: z.array(z.int()), isLeaving: z.boolean() });

/**
 * A worker's place in the consumer group of the commands topic. kafkajs's consumer will not do: it takes all partitions
 * away at each rebalance, and sends heartbeats only between messages.
 */
export class Membership {
  readonly #link: Link;
  readonly #group: Group;
  readonly #member: Member;
  readonly #loop: Promise<void>;
  #memberId = "";
  #generation = -1;
  #mustJoin = true;
  #isLeaving = false;
  #isClosed = false;
  #lease: NodeJS.Timeout | undefined;
  #nap = new AbortController();
  #confirming: (() => void)[] = [];
  #reported = "";

  constructor(settings: Settings, group: Group, member: Member) {
    this.#link = new Link(settings);
    this.#group = group;
    this.#member = member;
    this.#loop = this.#work();
  }

  get isMember(): boolean {
    return this.#lease !== undefined;
  }

  /**
   * Resolves once the group has said, after this call, that the assignment stands. A worker asks before it fences, or
   * one that had been frozen would fence the rightful owner.
   */
  confirm(): Promise<void> {
    this.#nap.abort();
    return new Promise((resolve) => this.#confirming.push(resolve));
  }

  rejoin(): void {
    this.#mustJoin = true;
    this.#nap.abort();
  }

  /** From its next join on it is assigned nothing, but stays in the group while it drains. */
  markLeaving(): void {
    this.#isLeaving = true;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#nap.abort();
    this.#link.close();
    await this.#loop;
    clearTimeout(this.#lease);
    if (!this.#memberId) return;
    const link = new Link(this.#link.settings);
    const member = { groupId: this.#group.id, memberId: this.#memberId };
    // If this fails, the others notice when the session runs out.
    await this.#ask((broker) => broker.leaveGroup(member), LEAVE_LIMIT_MS, link).catch(() => {});
    link.close();
  }

  async #work(): Promise<void> {
    await undefined;
    while (!this.#isClosed) {
      if (this.#nap.signal.aborted) this.#nap = new AbortController();
      const asked = this.#confirming.length;
      try {
        await (this.#mustJoin ? this.#join() : this.#beat());
        for (const resolve of this.#confirming.splice(0, asked)) resolve();
      } catch (error) {
        if (this.#isClosed || this.#recover(error)) continue;
        this.#member.onProblem(error);
      }
      await sleep(HEARTBEAT_MS, undefined, { signal: this.#nap.signal }).catch(() => {});
    }
  }

  /** Returns whether joining again mends it. */
  #recover(error: unknown): boolean {
    const type = kafkaType(error) ?? "";
    if (EXPELLED.includes(type)) this.#lose();
    if (type === "UNKNOWN_MEMBER_ID") this.#memberId = "";
    if (type === "REBALANCE_IN_PROGRESS") this.#mustJoin = true;
    return type === "REBALANCE_IN_PROGRESS" || EXPELLED.includes(type);
  }

  async #join(): Promise<void> {
    this.#mustJoin = false;
    try {
      const assigned = await this.#negotiate();
      this.#renew(SESSION_MS);
      this.#member.onAssigned(assigned);
    } catch (error) {
      this.#mustJoin = true;
      throw error;
    }
  }

  async #negotiate(): Promise<number[]> {
    const groupId = this.#group.id;
    const userData = toJson({ v: PROTOCOL_VERSION, held: this.#member.owned(), isLeaving: this.#isLeaving });
    const metadata = MemberMetadata.encode({ version: 0, topics: [this.#group.topic], userData });
    const timeouts = { sessionTimeout: SESSION_MS, rebalanceTimeout: REBALANCE_MS };
    const { memberId, leaderId, generationId, members } = await this.#ask((broker) => {
      // The group waits for its silent members, and meanwhile expels none that has asked to join.
      if (this.isMember) this.#renew(JOIN_LIMIT_MS);
      const groupProtocols = [{ name: PROTOCOL, metadata }];
      return broker.joinGroup({ groupId, memberId: this.#memberId, groupProtocols, ...timeouts });
    }, JOIN_LIMIT_MS);
    this.#memberId = memberId;
    this.#generation = generationId;
    const shares = memberId === leaderId ? [...assign(this.#group.partitions, members.map(candidateOf))] : [];
    const groupAssignment = shares.map(([member, partitions]) => ({
      memberId: member,
      memberAssignment: MemberAssignment.encode({
        version: 0,
        assignment: { [this.#group.topic]: partitions },
        userData: Buffer.alloc(0),
      }),
    }));
    const request = { groupId, memberId, generationId, groupAssignment };
    const { memberAssignment } = await this.#ask((broker) => broker.syncGroup(request), JOIN_LIMIT_MS);
    return MemberAssignment.decode(memberAssignment)?.assignment[this.#group.topic] ?? [];
  }

  async #beat(): Promise<void> {
    const member = { groupId: this.#group.id, memberId: this.#memberId, groupGenerationId: this.#generation };
    await this.#ask((broker) => broker.heartbeat(member), SESSION_MS);
    this.#renew(SESSION_MS);
    // For a queue's next worker, and for tools that measure lag. The owners of runs go by the checkpoint, since a group's offsets expire.
    const partitions = [...this.#member.progress()].map(([partition, offset]) => ({ partition, offset: `${offset}` }));
    const report = JSON.stringify(partitions);
    if (partitions.length === 0 || report === this.#reported) return;
    this.#reported = report;
    const topics = [{ topic: this.#group.topic, partitions }];
    await this.#ask((broker) => broker.offsetCommit({ ...member, topics }), SESSION_MS).catch(() => {});
  }

  /** A worker that cannot reach the group gives its partitions up at about the time that the group takes them. */
  #renew(leaseMs: number): void {
    clearTimeout(this.#lease);
    this.#lease = setTimeout(() => this.#lose(), leaseMs);
  }

  #lose(): void {
    clearTimeout(this.#lease);
    this.#lease = undefined;
    this.#mustJoin = true;
    this.#member.onLost();
  }

  #ask<Reply>(request: (coordinator: Broker) => Promise<Reply>, limitMs: number, link = this.#link): Promise<Reply> {
    return link.call(
      async (session) => request(await session.coordinator("group", this.#group.id, this.#group.topic)),
      {
        limitMs,
      },
    );
  }
}

function candidateOf({ memberId, memberMetadata }: { memberId: string; memberMetadata: Buffer }): Candidate {
  const { data } = MemberData.safeParse(parseJson(MemberMetadata.decode(memberMetadata)?.userData ?? null));
  return { member: memberId, owned: data?.held ?? [], isLeaving: data?.isLeaving ?? false };
}

/** The partitions that the group's members have been given, or are still draining. */
export async function attendedPartitions(link: Link, { id, topic }: Group): Promise<Set<number> | "unsettled"> {
  const { groups } = await link.call(
    async (session) => (await session.coordinator("group", id, topic)).describeGroups({ groupIds: [id] }),
    { limitMs: HEARTBEAT_MS },
  );
  const { state, members = [] } = groups[0] ?? {};
  // In a rebalance the broker gives no assignments, and the members work on.
  if (state !== "Stable" && members.length > 0) return "unsettled";
  return new Set(
    members.flatMap((member) => [
      ...candidateOf(member).owned,
      ...(MemberAssignment.decode(member.memberAssignment)?.assignment[topic] ?? []),
    ]),
  );
}

/** Negative if the group has none. */
export async function committedOffset(link: Link, { id, topic }: Group, partition: number): Promise<number> {
  const request = { groupId: id, topics: [{ topic, partitions: [{ partition }] }] };
  const { responses } = await link.call(async (session) =>
    (await session.coordinator("group", id, topic)).offsetFetch(request),
  );
  return Number(responses[0]?.partitions[0]?.offset ?? -1);
}
