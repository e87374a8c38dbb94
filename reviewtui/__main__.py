from reviewtui.cli.main import main

main()
