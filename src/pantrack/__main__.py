from pantrack.cli import main

main()
