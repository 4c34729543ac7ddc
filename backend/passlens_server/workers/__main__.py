from passlens_server.workers.fork_server import main

main()
