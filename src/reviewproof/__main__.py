from reviewproof.cli.app import main

main()
