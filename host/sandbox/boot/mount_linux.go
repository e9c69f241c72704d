package boot

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func (m Mount) apply() error {
	switch {
	case m.Layers != "":
		options := fmt.Sprintf("lowerdir=%[1]s/lower,upperdir=%[1]s/own/upper,workdir=%[1]s/own/work,userxattr", m.Layers)
		return unix.Mount("overlay", m.Target, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
	case m.Link != "":
		// Git follows a link before it takes its lock, so it then works beside the link's target.
		const link = "/dev/.link"
		if err := os.Symlink(m.Link, link); err != nil {
			return err
		}
		defer os.Remove(link)
		return bind(link, m.Target)
	case m.Source != "":
		return bind(m.Source, m.Target)
	}
	if err := bind(m.Target, PinDir); err != nil {
		return err
	}
	return unix.Mount("tmpfs", PinDir, "tmpfs", unix.MS_RDONLY, "")
}

// bind mounts source read-only. It follows neither path's last link.
func bind(source, target string) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
