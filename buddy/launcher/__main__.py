from buddy.launcher.starting import main

main()
