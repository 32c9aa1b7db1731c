from cot3dref.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
