import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import kafkajs, { type Cluster, type ISocketFactoryArgs, type PartitionAssigner } from "kafkajs";
import { addCodecs } from "./codecs.ts";
import type { Broker } from "./protocol.ts";
import type { Settings } from "./settings.ts";

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 60_000;
const COORDINATOR_TYPES = { group: 0, transaction: 1 } as const;

addCodecs();

interface RequestQueue {
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(): void;
}

interface PoolBuilder {
  build(address?: unknown): Promise<{ readonly pool: readonly { readonly requestQueue: RequestQueue }[] }>;
}

/**
 * After its first reply, each connection of kafkajs 2.2.4 sets a 1 ms timer for ever, even with nothing queued. This
 * mends only the cluster's own connections, since the program around Artel may use kafkajs too.
 */
function stopIdleTimers(cluster: Cluster): Cluster {
  const builder = (cluster as unknown as { connectionPoolBuilder: PoolBuilder }).connectionPoolBuilder;
  const { build } = builder;
  builder.build = async (address) => {
    const built = await build(address);
    for (const { requestQueue: queue } of built.pool) {
      const schedule = queue.scheduleCheckPendingRequests;
      queue.scheduleCheckPendingRequests = () => queue.pending.length > 0 && schedule.call(queue);
    }
    return built;
  };
  return cluster;
}

/** kafkajs hands its `Cluster` to a partition assigner, and to nothing else. The consumer is never started. */
function newCluster(settings: Settings, socketFactory: (args: ISocketFactoryArgs) => Socket): Cluster {
  const first = Math.floor(Math.random() * settings.brokers.length);
  const kafka = new kafkajs.Kafka({
    clientId: "artel",
    brokers: [...settings.brokers.slice(first), ...settings.brokers.slice(0, first)],
    ssl: settings.tls,
    sasl: settings.sasl,
    socketFactory,
    connectionTimeout: CONNECT_TIMEOUT_MS,
    // Deadlines and retries are the link's. This check would also wake each connection ten times a second.
    enforceRequestTimeout: false,
    retry: { retries: 0 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
  let cluster: Cluster | undefined;
  const capture = (given: { cluster: Cluster }): void => {
    cluster = given.cluster;
  };
  kafka.consumer({
    groupId: "unused",
    allowAutoTopicCreation: false,
    partitionAssigners: [capture as unknown as PartitionAssigner],
  });
  return stopIdleTimers(cluster as Cluster);
}

/**
 * Connections to a cluster, and what is known of its leaders. It is never mended: at the first sign of trouble its link
 * starts a new one, because kafkajs can reconnect one connection twice at once and mix the replies.
 */
export class Session {
  isStale = false;
  /** How many calls are using it. */
  users = 0;
  readonly #cluster: Cluster;
  readonly #sockets: Set<Socket> = new Set();
  readonly #known: Map<string, Promise<unknown>> = new Map();
  readonly #fetches: WeakMap<Broker, Promise<unknown>> = new WeakMap();
  #isClosed = false;

  constructor(settings: Settings) {
    this.#cluster = newCluster(settings, (args) => this.#dial(args));
  }

  /** The leader's node id, for each partition of the topic. */
  leaders(topic: string): Promise<readonly number[]> {
    return this.#once(`topic ${topic}`, async () => {
      await this.#once("connect", () => this.#cluster.connect());
      await this.#cluster.addTargetTopic(topic);
      const partitions = this.#cluster.findTopicPartitionMetadata(topic);
      return partitions.toSorted((a, b) => a.partitionId - b.partitionId).map(({ leader }) => leader);
    });
  }

  async leader(topic: string, partition: number): Promise<Broker> {
    return this.#node((await this.leaders(topic))[partition] ?? -1);
  }

  /** `topic` is any that exists: its leader is asked. */
  coordinator(kind: keyof typeof COORDINATOR_TYPES, groupId: string, topic: string): Promise<Broker> {
    return this.#once(`${kind} ${groupId}`, async () => {
      const asked = await this.leader(topic, 0);
      const { coordinator } = await asked.findGroupCoordinator({ groupId, coordinatorType: COORDINATOR_TYPES[kind] });
      return this.#node(coordinator.nodeId);
    });
  }

  async controller(): Promise<{ readonly broker: Broker; readonly brokerCount: number }> {
    await this.#once("connect", () => this.#cluster.connect());
    await this.#cluster.refreshMetadata();
    const broker = (await this.#cluster.findControllerBroker()) as unknown as Broker;
    return { broker, brokerCount: this.#cluster.getNodeIds().length };
  }

  /** Fetches have a connection of their own, which kafkajs would open twice for two at once. */
  fetch(broker: Broker, request: Parameters<Broker["fetch"]>[0]): ReturnType<Broker["fetch"]> {
    const send = (): ReturnType<Broker["fetch"]> => broker.fetch(request);
    const reply = (this.#fetches.get(broker) ?? Promise.resolve()).then(send, send);
    const forget = (): void => {};
    this.#fetches.set(broker, reply.then(forget, forget));
    return reply;
  }

  /** At once. kafkajs's own `disconnect` would wait for every long poll. */
  close(): void {
    this.#isClosed = true;
    this.isStale = true;
    for (const socket of this.#sockets) socket.destroy(new Error("the connection was given up"));
  }

  #node(id: number): Promise<Broker> {
    return this.#once(`node ${id}`, async () => (await this.#cluster.findBroker({ nodeId: String(id) })) as never);
  }

  #once<Value>(key: string, find: () => Promise<Value>): Promise<Value> {
    if (!this.#known.has(key)) this.#known.set(key, find());
    return this.#known.get(key) as Promise<Value>;
  }

  #dial({ host, port, ssl, onConnect }: ISocketFactoryArgs): Socket {
    if (this.#isClosed) throw new Error("the connection was given up");
    const socket = ssl
      ? connectTls({ host, port, ...(!isIP(host) && { servername: host }), ...ssl }, onConnect)
      : connect({ host, port }, onConnect);
    this.#sockets.add(socket);
    socket.once("close", () => {
      this.#sockets.delete(socket);
      this.isStale = true;
    });
    return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  }
}
