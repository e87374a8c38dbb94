from reviewtui.cli.main import main

try:
    main()
finally:
    # Under -m, Python drops our exit code if Ctrl+C fell in an import's `exec`. Another makes it forget.
    exec("")
