package nifi

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed java
var sources embed.FS

// javaTool is a program of the JDK in JAVA_HOME, or else on the PATH.
func javaTool(name string) string {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", name)
	}
	return name
}

// install gives the class path of an edition's jars and of the driver.
func install(edition Edition) (string, error) {
	project := string(edition) + ".xml"
	jars, err := cached([]string{project}, func(dir string) *exec.Cmd {
		fmt.Fprintf(os.Stderr, "Fetching the jars in %s with Maven.\n", project)
		return exec.Command("mvn", "--quiet", "--batch-mode", "--file", project,
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory="+dir)
	})
	if err != nil {
		return "", err
	}
	jars = filepath.Join(jars, "*")
	driver := []string{"Oracle.java"}
	if edition == Current {
		driver = append(driver, "MemoryLookup.java", "MemoryMapCache.java")
	}
	classes, err := cached(append(driver, project), func(dir string) *exec.Cmd {
		return exec.Command(javaTool("javac"), append([]string{"--release", "21", "-proc:none", "-cp", jars, "-d", dir}, driver...)...)
	})
	if err != nil {
		return "", fmt.Errorf("JAVA_HOME must name a JDK of version 21 or later: %w", err)
	}
	return jars + string(os.PathListSeparator) + classes, nil
}

// cached gives the directory that a command fills from some of the sources.
// It is named by their digest and appears whole, so that clones can share it.
func cached(inputs []string, command func(dir string) *exec.Cmd) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root = filepath.Join(root, "weir-oracle")
	files, err := fs.Sub(sources, "java")
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	for _, name := range inputs {
		source, err := fs.ReadFile(files, name)
		if err != nil {
			return "", err
		}
		digest.Write(source)
	}
	final := filepath.Join(root, fmt.Sprintf("%.8x", digest.Sum(nil)))
	if _, err := os.Stat(final); err == nil {
		return final, nil
	}

	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(root, "work")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, files); err != nil {
		return "", err
	}
	made := filepath.Join(work, "made")
	build := command(made)
	build.Dir = work
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", build.Args[0], err, output)
	}
	if err := os.Rename(made, final); err != nil && !os.IsExist(err) {
		return "", err
	}
	return final, nil
}
