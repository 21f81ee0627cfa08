# One image for `gateway`, `worker` and `serve`. From the repository's root:
#   docker build -f infra/Dockerfile -t artel .
FROM node:22-bookworm-slim AS build
WORKDIR /opt/artel
COPY . .
# `npm ci` builds too.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# Git is for isolated workspaces, bubblewrap for the sandbox, and tini reaps the processes that tools leave.
# /node_modules lets a team module in any folder import artel and zod.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data /workspaces \
  && mkdir /node_modules && ln -s /opt/artel /opt/artel/node_modules/zod /node_modules/ \
  && ln -s /opt/artel/dist/services/cli/main.js /usr/local/bin/artel
COPY --from=build /opt/artel/package.json /opt/artel/LICENSE /opt/artel/
COPY --from=build /opt/artel/node_modules /opt/artel/node_modules
COPY --from=build /opt/artel/examples /opt/artel/examples
COPY --from=build /opt/artel/dist /opt/artel/dist
ENV NODE_ENV=production ARTEL_DATA=/data
# The user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
# `--workspaces` defaults to `workspaces` in this folder.
WORKDIR /
EXPOSE 8080
ENTRYPOINT ["tini", "--", "artel"]
CMD ["--help"]
