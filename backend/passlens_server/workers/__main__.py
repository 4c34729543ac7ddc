from passlens_server.workers.nursery import main

main()
