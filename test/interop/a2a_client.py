"""Drives a team that asks one question, with the official Python SDK, and prints what it saw as JSON."""

import asyncio
import json
import sys
import uuid

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a import types


def message(text, **fields):
    parts = [types.Part(text=text)]
    sent = types.Message(message_id=str(uuid.uuid4()), role=types.Role.ROLE_USER, parts=parts, **fields)
    return types.SendMessageRequest(message=sent)


def state(holder):
    return types.TaskState.Name(holder.status.state)


async def main(url, token):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http:
        plain = await ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create_from_url(url)
        streaming = await ClientFactory(ClientConfig(httpx_client=http, streaming=True)).create_from_url(url)

        async def start(**fields):
            return [answer.task async for answer in plain.send_message(message("Do the job.", **fields))][0]

        task = await start(context_id="talk")
        joined = [update async for update in streaming.subscribe(types.SubscribeToTaskRequest(id=task.id))]
        updates = [update async for update in streaming.send_message(message("Red.", task_id=task.id))]
        done = await plain.get_task(types.GetTaskRequest(id=task.id))
        cancelled = await plain.cancel_task(types.CancelTaskRequest(id=(await start()).id))
        listed = await plain.list_tasks(types.ListTasksRequest(context_id="talk"))
        last = updates[-1]
        print(json.dumps({
            "asked": state(task),
            "question": task.status.message.parts[0].text,
            "subscribed": state(joined[0].task),
            "streamed": state(getattr(last, last.WhichOneof("payload"))),
            "output": done.artifacts[0].parts[0].text,
            "cancelled": state(cancelled),
            "listed": [each.id == task.id for each in listed.tasks],
        }))


asyncio.run(main(*sys.argv[1:]))
