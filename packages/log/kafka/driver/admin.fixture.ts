import kafkajs, { type Admin } from "kafkajs";

/** Does what an operator would do with Kafka's own tools. */
export async function asAdmin<Result>(brokers: string, work: (admin: Admin) => Promise<Result>) {
  const admin = new kafkajs.Kafka({ brokers: brokers.split(","), logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  return work(admin).finally(() => admin.disconnect());
}
