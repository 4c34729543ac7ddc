from passlens_server.cli import main

main()
