from passlens_server.workers.child import main

main()
