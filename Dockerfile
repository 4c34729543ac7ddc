FROM node:20-bookworm-slim AS page
WORKDIR /src/frontend
COPY frontend/package.json frontend/package-lock.json frontend/.npmrc ./
RUN npm ci
COPY frontend/ ./
COPY docs/openapi.json /src/docs/
RUN npm run build

FROM python:3.11-slim-bookworm AS install
WORKDIR /src
COPY . .
COPY --from=page /src/backend/passlens_server/static backend/passlens_server/static
COPY --from=page /src/passes/passlens/io/drawing passes/passlens/io/drawing
RUN python -m venv /opt/passlens \
 && /opt/passlens/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres]'

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home passlens && install -d -o passlens -g passlens /data
COPY --from=install /opt/passlens /opt/passlens
ENV PATH=/opt/passlens/bin:$PATH PASSLENS_DATA_DIR=/data
USER passlens
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
  CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/v1/health')"]
CMD ["passlens", "serve", "--host", "0.0.0.0", "--no-browser"]
