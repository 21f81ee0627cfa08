/** The requests of kafkajs's `Broker` that this log makes. Its own declarations leave most of them out. */
export interface Broker {
  lookupRequest(...api: unknown[]): (request: unknown) => { response: { parse(reply: never): Promise<unknown> } };
  createTopics(request: { topics: readonly NewTopic[]; timeout: number; validateOnly: boolean }): Promise<unknown>;
  metadata(
    topics: readonly string[],
  ): Promise<{ topicMetadata: { topic: string; partitionMetadata: { replicas: number[] }[] }[] }>;
  describeConfigs(request: { resources: Resource[] }): Promise<{
    resources: { configEntries: { configName: string; configValue: string; configSource: number }[] }[];
  }>;
  alterConfigs(request: { resources: (Resource & Pick<NewTopic, "configEntries">)[] }): Promise<unknown>;
  deleteRecords(request: { topics: ByTopic<{ partition: number; offset: string }> }): Promise<unknown>;
  findGroupCoordinator(request: { groupId: string; coordinatorType: number }): Promise<{ coordinator: Node }>;

  describeGroups(request: { groupIds: string[] }): Promise<{
    groups: { state: string; members: { memberId: string; memberMetadata: Buffer; memberAssignment: Buffer }[] }[];
  }>;

  listOffsets(request: {
    isolationLevel: number;
    topics: ByTopic<{ partition: number; timestamp: number }>;
  }): Promise<{ responses: ByTopic<{ offset: string }> }>;
  fetch(request: {
    isolationLevel: number;
    maxWaitTime: number;
    maxBytes: number;
    topics: ByTopic<{ partition: number; fetchOffset: string; maxBytes: number }>;
  }): Promise<{ responses: { topicName: string; partitions: FetchedPartition[] }[] }>;
  produce(
    request: Partial<Producer> & {
      acks: number;
      topicData: ByTopic<{ partition: number; firstSequence?: number; messages: readonly NewRecord[] }>;
    },
  ): Promise<{ topics: { partitions: { baseOffset: string }[] }[] }>;

  initProducerId(request: {
    transactionalId: string;
    transactionTimeout: number;
  }): Promise<Omit<Producer, "transactionalId">>;
  addPartitionsToTxn(request: Producer & { topics: ByTopic<number> }): Promise<unknown>;
  endTxn(request: Producer & { transactionResult: boolean }): Promise<unknown>;

  joinGroup(request: {
    groupId: string;
    memberId: string;
    sessionTimeout: number;
    rebalanceTimeout: number;
    groupProtocols: { name: string; metadata: Buffer }[];
  }): Promise<{
    generationId: number;
    leaderId: string;
    memberId: string;
    members: { memberId: string; memberMetadata: Buffer }[];
  }>;
  syncGroup(request: {
    groupId: string;
    memberId: string;
    generationId: number;
    groupAssignment: { memberId: string; memberAssignment: Buffer }[];
  }): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: Member): Promise<unknown>;
  offsetCommit(request: Member & { topics: ByTopic<{ partition: number; offset: string }> }): Promise<unknown>;
  offsetFetch(request: {
    groupId: string;
    topics: ByTopic<{ partition: number }>;
  }): Promise<{ responses: ByTopic<{ offset: string }> }>;
  leaveGroup(request: { groupId: string; memberId: string }): Promise<unknown>;
}

type ByTopic<Partition> = readonly { topic: string; partitions: readonly Partition[] }[];

interface Resource {
  readonly type: number;
  readonly name: string;
}

interface Node {
  readonly nodeId: number;
}

interface Member {
  readonly groupId: string;
  readonly memberId: string;
  readonly groupGenerationId: number;
}

export interface NewTopic {
  readonly topic: string;
  readonly numPartitions: number;
  readonly replicationFactor: number;
  readonly configEntries: readonly { name: string; value: string }[];
}

export const TOPIC_RESOURCE = 2;

export interface Producer {
  readonly transactionalId: string;
  readonly producerId: string;
  readonly producerEpoch: number;
}

export interface NewRecord {
  readonly key: string | null;
  /** Null is a tombstone. */
  readonly value: Buffer | null;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface FetchedRecord {
  readonly offset: string;
  readonly timestamp: string;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: Readonly<Record<string, Buffer | Buffer[] | undefined>>;
  readonly isControlRecord: boolean;
  readonly batchContext: { readonly producerId: string; readonly inTransaction: boolean };
}

export interface FetchedPartition {
  readonly partition: number;
  readonly highWatermark: string;
  readonly lastStableOffset: string;
  readonly abortedTransactions: readonly { producerId: string; firstOffset: string }[];
  readonly messages: readonly FetchedRecord[];
}
