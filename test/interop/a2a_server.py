"""An agent on the official Python SDK, which asks one question and then answers. Its argument is the port."""

import sys

import uvicorn
from a2a import helpers, types
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette


class Lawyer(AgentExecutor):
    async def execute(self, context, event_queue):
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        if context.current_task is None:
            await event_queue.enqueue_event(helpers.new_task_from_user_message(context.message))
            await updater.requires_input(updater.new_agent_message([types.Part(text="Where?")]))
            return
        await updater.start_work()
        await updater.add_artifact([types.Part(text=f"Lawful in {context.get_user_input()}")])
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


port = int(sys.argv[1])
address = types.AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0")
card = types.AgentCard(
    name="legal",
    description="Says what is lawful.",
    version="1",
    supported_interfaces=[address],
    capabilities=types.AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[types.AgentSkill(id="law", name="Law", description="Law.", tags=["law"])],
)
handler = DefaultRequestHandler(agent_executor=Lawyer(), task_store=InMemoryTaskStore(), agent_card=card)
app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")
