// The stock `useChat`. `npm run build` bundles this file.
import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, generateId } from "ai";
import { useEffect } from "react";
import { createRoot } from "react-dom/client";

const LOOK_AGAIN_MS = 2000;

const api = location.pathname;
const transport = new DefaultChatTransport({ api });
const saved = JSON.parse(sessionStorage.getItem(api)) ?? { id: generateId(), messages: [] };

const textOf = ({ parts }) => parts.map((part) => part.text ?? "").join("");

function Chat() {
  const { id, messages, sendMessage, resumeStream, status, error } = useChat({ ...saved, transport, resume: true });
  useEffect(() => sessionStorage.setItem(api, JSON.stringify({ id, messages })), [id, messages]);

  // A stream ends when the run waits for somebody else, such as finance. The rest of the reply comes later.
  const waits = messages.at(-1)?.metadata?.ending === "waits";
  const isIdle = status === "ready" || status === "error";
  useEffect(() => {
    if (!waits || !isIdle) return;
    const timer = setInterval(resumeStream, LOOK_AGAIN_MS);
    return () => clearInterval(timer);
  }, [waits, isIdle, resumeStream]);

  async function send(form) {
    // Only the latest reply can be read again.
    if (waits) await resumeStream();
    void sendMessage({ text: form.get("text") });
  }

  return (
    <>
      <h1>Chat about your order</h1>
      <ol aria-live="polite">
        {messages.map((message) => (
          <li key={message.id} className={message.role}>
            {textOf(message)}
          </li>
        ))}
      </ol>
      {waits && <p role="status">A colleague is looking at this.</p>}
      {error && <p role="alert">Something went wrong. Please try again.</p>}
      <form action={send}>
        <input name="text" aria-label="Message" autoComplete="off" required />
        <button type="submit" disabled={!isIdle}>
          Send
        </button>
      </form>
    </>
  );
}

createRoot(document.querySelector("main")).render(<Chat />);
