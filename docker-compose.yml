# PassLens for a team. Set PASSLENS_TOKEN and POSTGRES_PASSWORD first; see docs/deployment.md.
services:
  passlens:
    build: .
    init: true
    restart: unless-stopped
    ports:
      - "8000:8000"
    environment:
      PASSLENS_TOKEN: ${PASSLENS_TOKEN:?set PASSLENS_TOKEN to a long random text}
      PASSLENS_DATABASE_URL: postgresql://passlens@postgres/passlens
      # Apart from the URL, so that the password may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - data:/data
    cap_drop: [ALL]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: passlens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=passlens]
      interval: 5s
      retries: 12

volumes:
  data:
  database:
