import { describeLogContract } from "../contract.fixture.ts";
import { MemoryStore } from "./memory-store.ts";

describeLogContract("memory", async () => {
  const store = new MemoryStore();
  return { store, takeOver: async () => store.takeOver() };
});
