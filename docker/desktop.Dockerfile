ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]

WORKDIR /opt/scene_recognition_ros
COPY . .
RUN apt-get update && PIP_NO_CACHE_DIR=1 scripts/in-env scene-recognition download --device cpu && rm -rf /var/lib/apt/lists/*

# ros2 launch shuts its nodes down in order, and so lets the room map be saved, on SIGINT alone.
STOPSIGNAL SIGINT
ENTRYPOINT ["scripts/in-env", "ros2", "launch", "scene_recognition_ros", "indoor.launch.py"]
