# From the root of a clone: docker build -f config/Dockerfile -t wattmesh:0.3.0 .
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm run tarball && mkdir /unpacked && tar -xzf wattmesh-*-linux.tar.gz -C /unpacked --strip-components=1

FROM node:24-bookworm-slim
RUN --mount=from=build,source=/unpacked,target=/unpacked /unpacked/install.sh
EXPOSE 7400 7401
# A guardian in the agent's container would die with it. Run `wattmesh-guardian` in a second one, as daemonset.yaml does.
ENTRYPOINT ["wattmesh"]
CMD ["agent"]
