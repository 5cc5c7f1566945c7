from periscope_server.cli import main

main()
