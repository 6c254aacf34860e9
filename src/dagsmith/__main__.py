from dagsmith.cli.main import main

main()
