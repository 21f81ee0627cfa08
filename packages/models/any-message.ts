import type { Message } from "../core/index.ts";

/** Says whether any message passes `test`. While none does, a turn reads only what its conversation has gained. */
export function anyMessage(test: (message: Message) => boolean): (messages: readonly Message[]) => boolean {
  /** By a conversation's first message, so that it is freed with the conversation. */
  const cleared = new WeakMap<Message, readonly Message[]>();
  return (messages) => {
    const [first] = messages;
    if (!first) return false;
    const known = cleared.get(first);
    const isFound = messages.some((message, index) => message !== known?.[index] && test(message));
    if (!isFound) cleared.set(first, messages);
    return isFound;
  };
}
