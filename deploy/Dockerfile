# From the repository's root: docker build -f deploy/Dockerfile -t stagewatch .

# Both need the same Node.js and C library. The first has the compiler that better-sqlite3 may need.
ARG BUILD_IMAGE=docker.io/library/node:24-bookworm
ARG BASE_IMAGE=docker.io/library/node:24-bookworm-slim

FROM $BUILD_IMAGE AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM $BASE_IMAGE
ENV NODE_ENV=production STAGEWATCH_HOST=0.0.0.0 STAGEWATCH_DATA_DIR=/data
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
COPY --from=build /app/examples examples
COPY --from=build /app/dashboards dashboards
RUN ln -s /app/bin/stagewatch.js /usr/local/bin/stagewatch && install -d -o 1000 -g 1000 /data
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 7420
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:7420/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["stagewatch"]
CMD ["serve"]
