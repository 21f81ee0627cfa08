// Serves the scripted replies for the sample shop until Ctrl-C, so that docs/repository.md can be followed without a key.
import { featureReply } from "./feature-replies.mjs";
import { startScriptedModel } from "./model-server.mjs";

const address = await startScriptedModel(featureReply, { pauseMs: process.stdout.isTTY ? 1000 : 0 });
console.log(`export OPENAI_BASE_URL=${address} ARTEL_MODEL=openai/scripted NO_PROXY=127.0.0.1`);
setInterval(() => {}, 60_000);
