// A .NET start-up hook that runs the validator's own Main once for each path on the input.
// A new process spends most of a second compiling the SDK, and this one does so only once.
using System;
using System.Reflection;

class StartupHook
{
    public static void Initialize()
    {
        MethodInfo main = Assembly.GetEntryAssembly().EntryPoint;
        while (Console.ReadLine() is string path)
        {
            main.Invoke(null, new object[] { new[] { path } });
            Console.WriteLine();  // ends the report
        }
        Environment.Exit(0);
    }
}
